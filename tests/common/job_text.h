// Jobs for tests, written in protobuf's text format.
#pragma once

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <stdexcept>
#include <string>

#include "common/job/bad_input.h"
#include "common/job/defaults.h"

namespace quarry {

inline v1::Job parse_job(const std::string& text) {
  v1::Job job;
  if (!google::protobuf::TextFormat::ParseFromString(text, &job)) throw std::invalid_argument(text);
  return job;
}

/// On 4 x 6 x 8 x 10. `keys` join those of `generate`.
inline v1::Job chain(const std::string& keys = "", const std::string& rest = "") {
  return parse_job("generate { lattice: [4, 6, 8, 10] beta: 6 " + keys + " } " + rest);
}

/// Five files on 4^4.
inline v1::Job five_files(const std::string& keys = "", const std::string& rest = "") {
  return parse_job("input { files: ['a', 'b', 'c', 'd', 'e'] lattice: [4, 4, 4, 4] " + keys + " } " + rest);
}

MATCHER_P2(IsRefusedAt, key, words, "") {
  try {
    with_defaults(arg);
  } catch (const BadInput& fault) {
    *result_listener << "at " << fault.key() << ": " << fault.what();
    return fault.key() == key && std::string(fault.what()).find(words) != std::string::npos;
  }
  return false;
}

}  // namespace quarry
