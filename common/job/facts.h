// Simple facts about a job with defaults.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "quarry/v1/job.pb.h"

namespace quarry {

std::array<int, 4> extents_of(const v1::Job& job);
std::uint64_t volume_of(const v1::Job& job);
int smallest_spatial_extent(const v1::Job& job);
bool has_odd_extent(const v1::Job& job);

/// The gauge group's name, such as "SU(3)" or "U(1)".
const std::string& group_of(const v1::Job& job);
int colours_of(const v1::Job& job);
/// Whether the group is SU(N) rather than U(N).
bool is_special(const v1::Job& job);

/// The indices in input.files, or in an ensemble, that first, last and every select.
std::vector<std::uint64_t> selected_files(const v1::Input& input);
/// Whether an input from an ensemble selects this configuration.
bool is_selected(const v1::Input& input, std::uint32_t stream, std::uint64_t index);

/// The names of the files that steps read.
std::set<std::string> step_files(const v1::Job& job);
/// Replaces the name of the file that the step reads, if there is one.
void rename_file(v1::Step& step, const std::map<std::string, std::string>& new_names);
/// The steps' files, the start file and the selected input files.
std::set<std::string> files_read_by(const v1::Job& job);

/// The number of configurations in all streams together.
std::uint64_t total_configurations(const v1::Job& job);

/// The number of updates that precede a stream's configuration.
std::uint64_t update_of(const v1::Generate& generate, std::uint64_t index);

/// One more than the highest stream that a result can have.
int streams_of(const v1::Job& job);

/// The text that identifies a generated configuration, as a digest identifies a file. It is a stored format.
std::string chain_identity(std::uint64_t chain_key, std::uint64_t update);

bool uses_hmc(const v1::Generate& generate);
/// Whether the gauge action has 1 x 2 loops.
bool has_rectangles(const v1::Generate& generate);

bool is_stored(const v1::Generate& generate, std::uint64_t index);

/// The member of Step.kind that is set, or null.
const google::protobuf::FieldDescriptor* kind_of(const v1::Step& step);
/// The message in that member, such as a v1::Flow. The step must have a kind.
const google::protobuf::Message& keys_of(const v1::Step& step);
google::protobuf::Message& mutable_keys_of(v1::Step& step);
/// Whether later steps see a different gauge field.
bool changes_field(const v1::Step& step);

}  // namespace quarry
