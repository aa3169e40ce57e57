// What job.proto itself says of each key, applied by reflection.
#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

namespace quarry {

/// "generate" and "beta" give "generate.beta". The job itself has the empty key.
std::string subkey(const std::string& key, std::string_view part);

/// Fills in the declared defaults of the message at `key` and of those in it, and checks their `rule` options.
/// Reals are finite, text is UTF-8 without control characters, and no field or choice is unknown. Throws BadInput.
void apply_rules(google::protobuf::Message& message, const std::string& key = {});

/// Throws BadInput if one of the named keys is given: it "would be ignored, as" the reason says.
void refuse_ignored(const google::protobuf::Message& message, const std::string& key,
                    std::initializer_list<const char*> names, std::string_view reason);

/// A job file has the message's only field in its place.
bool is_list(const google::protobuf::Descriptor& type);

}  // namespace quarry
