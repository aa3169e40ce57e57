// What the quark steps of a job with defaults share, and for how long.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "quarry/v1/job.pb.h"

namespace quarry {

/// Null for a step without one.
const v1::Fermion* fermion_of(const v1::Step& step);
v1::Fermion* fermion_of(v1::Step& step);
/// Its hops reach three sites.
bool is_improved(const v1::Fermion& fermion);
bool is_wilson_type(const v1::Fermion& fermion);
/// Of a sea quark.
int pseudofermions_of(const v1::Fermion& fermion);

std::vector<double> masses_of(const v1::Invert& invert);
std::vector<std::array<int, 4>> positions_of(const v1::Source& source);

/// Whether the step changes the links that this fermion sees after it.
bool changes_links_of(const v1::Step& step, const v1::Fermion& fermion);

/// The next step that can use the links which this one makes for its fermion.
std::optional<int> next_use_of_links(const v1::Job& job, int step);
/// The last step that contracts this one's propagators.
std::optional<int> last_use_of_propagators(const v1::Job& job, int step);

/// The place of the step with this name.
std::optional<int> find_step(const v1::Job& job, const std::string& name);

}  // namespace quarry
