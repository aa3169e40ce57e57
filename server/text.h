#pragma once

#include <boost/locale/encoding_utf.hpp>

#include <string>
#include <string_view>

namespace quarry::server {

/// The text without the bytes that are not UTF-8, for which protobuf would refuse the whole message.
inline std::string valid_utf8(std::string_view text) {
  return boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size());
}

}  // namespace quarry::server
