// Messages for names that the schema does not know, with the likely remedy.
#pragma once

#include <google/protobuf/descriptor.h>

#include <string>
#include <vector>

namespace quarry {

/// `types` are the messages whose keys the table may hold; `table` is for people, such as "[generate]".
std::string unknown_key(const std::string& name, const std::vector<const google::protobuf::Descriptor*>& types,
                        const std::string& table);

/// The message for an unknown kind of step, or an unknown value of an enum.
std::string unknown_choice(const std::string& key, const std::string& typed, const std::vector<std::string>& choices);

}  // namespace quarry
