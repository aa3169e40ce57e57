#pragma once

#include <string>

namespace quarry {

struct Address {
  /// A name, an IPv4 address, or an IPv6 address in brackets.
  std::string host;
  int port = 0;

  /// Reads HOST:PORT. Throws BadInput.
  static Address parse(const std::string& text);

  [[nodiscard]] std::string text() const;
  /// Replaces "localhost" by 127.0.0.1, so that no resolver can send clear text to another machine.
  [[nodiscard]] Address pinned() const;
  [[nodiscard]] bool is_loopback() const;
};

/// Returns this machine's name.
std::string host_name();

}  // namespace quarry
