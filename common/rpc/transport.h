// What both ends of a connection must agree on.
#pragma once

#include <cstddef>

namespace quarry {

inline constexpr int kMaxMessageBytes = 64 << 20;
inline constexpr std::size_t kChunkBytes = std::size_t{1} << 20;

/// Each end pings a silent peer this often, and hangs up if the answer takes longer than the timeout.
inline constexpr int kKeepaliveMilliseconds = 20'000;
inline constexpr int kKeepaliveTimeoutMilliseconds = 20'000;

}  // namespace quarry
