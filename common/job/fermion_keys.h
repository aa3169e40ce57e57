// The defaults and checks of a fermion, which sea quarks and the quarks of steps share.
#pragma once

#include <string>

#include "quarry/v1/job.pb.h"

namespace quarry {

/// Throws BadInput at the key unless the job's group and lattice can have quarks. The message starts with the key
/// and then `what`.
void require_quark_lattice(const v1::Job& job, const std::string& key, const std::string& what = {});

/// Fills in the defaults of the fermion's action, and refuses the keys of other actions. Throws BadInput.
void fill_action_keys(v1::Fermion& fermion, const std::string& key);

/// Throws BadInput unless the action can have this mass.
void check_mass(const v1::Fermion& fermion, double mass, const std::string& key);

}  // namespace quarry
