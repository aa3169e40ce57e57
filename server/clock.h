#pragma once

#include <chrono>
#include <functional>

namespace quarry::server {

using Time = std::chrono::steady_clock::time_point;
using Seconds = std::chrono::duration<double>;
using Clock = std::function<Time()>;

}  // namespace quarry::server
