#include "worker/keys.h"

#include <fmt/format.h>

#include <bit>

#include "proto/rpc/sha256.h"

namespace quarry::worker {
namespace {

std::uint64_t key_of(const std::string& text) { return std::stoull(sha256_of(text).substr(0, 16), nullptr, 16); }

/// The bits, with -0 as 0.
std::string exactly(double value) { return fmt::format("{:016x}", std::bit_cast<std::uint64_t>(value + 0.0)); }

}  // namespace

std::uint64_t chain_key(const v1::Generate& generate, std::uint32_t stream, const std::string& start_digest) {
  std::string start = generate.start() == v1::Generate::START_HOT ? "hot" : "cold";
  if (generate.has_start_file()) start = start_digest;
  std::string couplings = exactly(generate.beta());
  if (generate.c1() != 0) couplings += " c1=" + exactly(generate.c1());
  if (generate.beta_adjoint() != 0) couplings += " beta_adjoint=" + exactly(generate.beta_adjoint());
  return key_of(fmt::format("quarry chain 1 seed={} stream={} group={} lattice={} beta={} start={}", generate.seed(),
                            stream, generate.group(), fmt::join(generate.lattice(), ","), couplings, start));
}

std::string chain_identity(std::uint64_t chain_key, std::uint64_t update) {
  return fmt::format("{:016x}/{}", chain_key, update);
}

std::uint64_t step_key(const std::string& identity, std::int64_t seed) {
  return key_of(fmt::format("quarry step 1 configuration={} seed={}", identity, seed));
}

}  // namespace quarry::worker
