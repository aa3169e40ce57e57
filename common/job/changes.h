// A chain's [[generate.change]] tables, which retune its HMC from a given update on.
#pragma once

#include "quarry/v1/job.pb.h"

namespace quarry {

/// The chain with its first `count` changes made, and without the list of them.
v1::Generate after_changes(const v1::Generate& generate, int count);

/// The number of changes that are in force after so many updates.
int changes_after(const v1::Generate& generate, std::uint64_t updates);

/// Throws BadInput unless each change keeps the chain's weight and gives a valid chain. The rest of [generate] must
/// already have its defaults.
void check_changes(const v1::Job& job);

}  // namespace quarry
