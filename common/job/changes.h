// The [[generate.change]] of a chain.
#pragma once

#include "quarry/v1/job.pb.h"

namespace quarry {

/// The chain with its first `count` changes made, and without the list of them.
v1::Generate after_changes(const v1::Generate& generate, int count);

/// How many changes hold for the update that follows so many.
int changes_after(const v1::Generate& generate, std::uint64_t updates);

/// Throws BadInput unless the changes of a job that is otherwise completed leave its weight alone, and each gives a
/// valid chain.
void check_changes(const v1::Job& job);

}  // namespace quarry
