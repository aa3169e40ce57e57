// What follows from a job with defaults.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "quarry/v1/job.pb.h"

namespace quarry {

std::array<int, 4> extents_of(const v1::Job& job);
bool has_odd_extent(const v1::Job& job);

/// Such as "SU(3)" or "U(1)".
const std::string& group_of(const v1::Job& job);
int colours_of(const v1::Job& job);
/// The group is SU(N), not U(N).
bool is_special(const v1::Job& job);

/// The places in input.files, or the indices of an ensemble, that first, last and every select.
std::vector<std::uint64_t> selected_files(const v1::Input& input);
/// For an ensemble.
bool is_selected(const v1::Input& input, std::uint32_t stream, std::uint64_t index);

/// The names of the files that steps read.
std::set<std::string> step_files(const v1::Job& job);
/// Those, the start file and the selected input files.
std::set<std::string> files_read_by(const v1::Job& job);

/// Over all streams.
std::uint64_t total_configurations(const v1::Job& job);

/// The updates that precede a stream's configuration.
std::uint64_t update_of(const v1::Generate& generate, std::uint64_t index);

/// One more than the highest stream of a result.
int streams_of(const v1::Job& job);

/// What tells a generated configuration from every other; a file's is its digest. It is a stored format.
std::string chain_identity(std::uint64_t chain_key, std::uint64_t update);

bool uses_hmc(const v1::Generate& generate);

bool is_stored(const v1::Generate& generate, std::uint64_t index);

/// The member of Step.kind that is set, or null.
const google::protobuf::FieldDescriptor* kind_of(const v1::Step& step);
bool changes_field(const v1::Step& step);

}  // namespace quarry
