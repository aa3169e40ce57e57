// Numbers and users' text, for people to read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace quarry::client {

/// Such as "0.59370(12)", "12.3(1.5)" or "3.21(45)e-09". An error of 0 or NaN is not shown.
std::string with_error(double mean, double error);

/// Such as "12 ms", "3.4 s", "5 min 07 s" or "2 d 03 h".
std::string duration_text(double seconds);

/// Such as "1.5 GB".
std::string bytes_text(std::uint64_t bytes);

/// Such as "1 stream" or "4 streams".
std::string counted(std::uint64_t count, std::string_view noun);

/// With "?" for each control character, which a terminal would obey.
std::string printable(std::string_view text);

/// Writes a message, which may have several lines, to standard error.
void tell(std::string_view message);

}  // namespace quarry::client
