#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace quarry {

/// A fault in a request, an option or an input file. Programs exit with 2.
class BadInput : public std::runtime_error {
 public:
  explicit BadInput(const std::string& message, std::string key = {})
      : std::runtime_error(message), key_(std::move(key)) {}

  /// The job key at fault, such as "generate.beta" or "step.2.max_r", so that a client can name its line.
  [[nodiscard]] const std::string& key() const { return key_; }

 private:
  std::string key_;
};

}  // namespace quarry
