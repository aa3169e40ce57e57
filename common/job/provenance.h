// What a configuration's header says of its chain and its history. The keys are a stored format, which
// docs/formats.md lists.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/job/history.h"
#include "kernels/formats/provenance.h"

namespace quarry {

using formats::Provenance;

/// The same for all jobs whose streams pass through the same fields, whichever of those they keep. `start_blob` is that
/// of a start file.
std::string chain_name(v1::Generate generate, const std::string& start_blob);

Provenance provenance_of(const v1::Generate& generate, const std::string& chain, std::uint32_t stream,
                         std::uint64_t update);

/// Empty where the key is absent.
std::string text_in(const Provenance& provenance, const std::string& key);
/// Nothing where it is absent, or no count.
std::optional<std::uint64_t> count_in(const Provenance& provenance, const std::string& key);

/// The chain and its stream. Empty for a file from another program.
std::string replica_in(const Provenance& provenance);
/// The keys that give the weight. It is empty for a file from another program.
Provenance action_in(const Provenance& provenance);
/// A chain with the header's gauge action, as far as follow_chain needs it.
v1::Generate couplings_in(const Provenance& provenance);

FieldHistory history_in(const Provenance& provenance);
void note_history(Provenance& provenance, const FieldHistory& history);

}  // namespace quarry
