// What smearing and the flow do to one link at a time. Each field has one matrix or algebra element on every site.
#pragma once

#include "kernels/gauge/gauge_field.h"

namespace quarry {

/// x = keep x + factor TA(m link†), or TA(m) if `links` is null. With keep = 0, x is not read.
void add_algebra_part(Field& x, double keep, double factor, const Field& m, const Field* links, Group group);

/// link = exp(x) link
void multiply_by_exponential(Field& links, const Field& x, Group group);

/// m = m (m†m)^(-1/2), divided for SU(N) by the principal N-th root of its determinant. A singular m gives NaN.
void project_into_group(Field& matrices, Group group);

}  // namespace quarry
