#pragma once

#include <span>
#include <string>

#include "common/rpc/sha256.h"
#include "common/system/side_thread.h"

namespace quarry::worker {

/// Hashes links that come in the common order, on other threads than the caller's.
class LinksHashes {
 public:
  struct Wanted {
    bool digest = true;
    bool fingerprint = false;
  };

  LinksHashes(int colours, Wanted wanted);

  void add(std::span<const double> links) { conveyor_.give(links); }
  /// Call each at most once, after the last site. A hash that was not wanted is empty.
  std::string digest();
  std::string fingerprint();

 private:
  std::vector<Conveyor<double>::Consumer> hashers(int colours);

  Wanted wanted_;
  Sha256 digest_;
  Sha256 fingerprint_;
  Conveyor<double> conveyor_;
};

}  // namespace quarry::worker
