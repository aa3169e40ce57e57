// Help for habits from other programs: numbers such as .05, and their input files.
#pragma once

#include <toml++/toml.h>

#include <string>
#include <string_view>

namespace quarry {

/// TOML needs a digit on each side of a point, so .05 becomes 0.05 and 1.e-8 becomes 1.0e-8. Quoted text, comments and
/// words such as conf.5 stay as they are.
std::string with_whole_reals(std::string_view text);

inline constexpr const char* kToMigrating = "; docs/migrating.md says how to translate another program's input";

/// Whether the text names any of a job's tables.
bool may_be_job(std::string_view text);

/// What to add to the message of a fault in this job file. It may be empty.
std::string syntax_advice(std::string_view text, const toml::parse_error& error);

/// Throws BadInput, which names the page on migrating, if this is the input file of another lattice program.
void refuse_foreign_input(std::string_view text, const std::string& file);

}  // namespace quarry
