// What a file's header says of where its links come from. docs/formats.md lists the keys.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace quarry::formats {

/// Such as {"update", "200"} or {"generate.beta", "5.7"}. Keys and values are short, and hold only letters, digits and
/// "_.,+-", so that they are safe in any header.
using Provenance = std::map<std::string, std::string>;

/// A line "PREFIXkey = value" for each.
std::string provenance_text(const Provenance& provenance, std::string_view prefix = {});
/// Lines of any other form are ignored.
Provenance parse_provenance(std::string_view text, std::string_view prefix = {});

/// Takes another program's count of updates, if the text starts with one and the provenance has none. Writers that do
/// not count give 0.
void note_foreign_update(Provenance& provenance, std::string_view text);

}  // namespace quarry::formats
