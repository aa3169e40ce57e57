#include "common/rpc/address.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <regex>

#include "common/job/bad_input.h"

namespace quarry {

Address Address::parse(const std::string& text) {
  constexpr std::size_t kLongest = 260;
  constexpr int kLastPort = 65535;
  static const std::regex form(R"(([\w.-]+|\[[0-9A-Fa-f:.]+\]):(\d{1,5}))");
  std::smatch parts;
  if (text.size() > kLongest || !std::regex_match(text, parts, form) || std::stoi(parts[2]) > kLastPort) {
    throw BadInput(fmt::format("{:?} is not an address; write HOST:PORT, such as localhost:7400 or [::1]:7400",
                               text.substr(0, kLongest)));
  }
  return {parts[1], std::stoi(parts[2])};
}

std::string Address::text() const { return fmt::format("{}:{}", host, port); }

Address Address::pinned() const { return {host == "localhost" ? "127.0.0.1" : host, port}; }

bool Address::is_loopback() const {
  if (host.starts_with('[')) {
    in6_addr six{};
    return inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six);
  }
  in_addr four{};
  return inet_pton(AF_INET, pinned().host.c_str(), &four) == 1 &&
         ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace quarry
