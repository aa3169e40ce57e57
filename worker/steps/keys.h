// Philox keys: the first 8 bytes of the SHA-256 of a text. The texts are a stored format, since a job must give
// the same chain in every release.
#pragma once

#include <cstdint>
#include <string>

#include "quarry/v1/job.pb.h"

namespace quarry::worker {

/// The key of a chain's random numbers. It hashes the action and the start as well as the seed and the stream, because
/// chains that share random numbers are correlated, which would falsify a comparison of two couplings or two starts.
/// `start_digest` is the digest of the start file, if there is one.
std::uint64_t chain_key(const v1::Generate& generate, std::uint32_t stream, const std::string& start_digest);

/// The key of a step's random numbers on one configuration.
std::uint64_t step_key(const std::string& identity, std::int64_t seed);

}  // namespace quarry::worker
