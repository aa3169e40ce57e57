#pragma once

#include <string>

#include "quarry/v1/job.pb.h"

namespace quarry {

/// Fills in the defaults of its action, and refuses the keys of other actions. Throws BadInput.
void complete_action_keys(v1::Fermion& fermion, const std::string& key);

/// Throws BadInput unless the action can have this mass.
void check_mass(const v1::Fermion& fermion, double mass, const std::string& key);

}  // namespace quarry
