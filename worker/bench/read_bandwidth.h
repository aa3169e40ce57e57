#pragma once

#include "kernels/field/field.h"

namespace quarry::bench {

/// The components that read_field wants.
inline constexpr int kReadComponents = 64;

/// Reads every number of a field that holds zeros, and does nothing else.
void read_field(Field& field);

}  // namespace quarry::bench
