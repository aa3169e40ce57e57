// Where a job's configurations lie in their Markov chains, and which of them count.
#pragma once

#include "client/analysis/results.h"

namespace quarry::client {

/// Sets `replica`, `time`, `is_repeat` and `is_frozen` of the rows, which are in order of stream, then index. Files
/// whose headers name their chain are placed by those, and others by their order in the list.
/// It also sets the results' `mixture`.
void place_in_chains(Results& results);

}  // namespace quarry::client
