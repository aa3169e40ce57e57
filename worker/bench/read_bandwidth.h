#pragma once

#include "kernels/field/field.h"

namespace quarry::bench {

/// The number of components that the field of read_field must have.
inline constexpr int kReadComponents = 64;

/// Reads every number of a field that holds zeros, and does nothing else.
void read_field(Field& field);

}  // namespace quarry::bench
