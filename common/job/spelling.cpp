#include "common/job/spelling.h"

#include <algorithm>
#include <cctype>

namespace quarry {

std::string normalised(std::string_view name) {
  std::string result;
  for (const unsigned char letter : name) result += letter == '-' ? '_' : static_cast<char>(std::tolower(letter));
  return result;
}

std::string choice_of(const google::protobuf::EnumValueDescriptor& value) {
  const google::protobuf::EnumDescriptor& type = *value.type();
  // The prefix has an underscore for each capital of the type's name.
  const auto words = std::ranges::count_if(type.name(), [](unsigned char letter) { return std::isupper(letter); });
  return normalised(value.name().substr(type.name().size() + words));
}

}  // namespace quarry
