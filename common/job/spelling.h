// How the schema's names are spelt in a job file.
#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/generated_enum_reflection.h>

#include <string>
#include <string_view>

namespace quarry {

/// The name in lower case, with each - replaced by _.
std::string normalised(std::string_view name);

/// The value START_HOT of the enum Start is the choice "hot".
std::string choice_of(const google::protobuf::EnumValueDescriptor& value);

/// A value from a newer release is "unknown".
template <class Enum>
  requires google::protobuf::is_proto_enum<Enum>::value
std::string choice_of(Enum number) {
  const auto* value = google::protobuf::GetEnumDescriptor<Enum>()->FindValueByNumber(number);
  return value == nullptr ? "unknown" : choice_of(*value);
}

}  // namespace quarry
