// Which of a job's configurations count in a mean.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace quarry {

/// Equal links count once, unless they are known to belong to different updates: a rejected trajectory repeats its
/// field, and a mean without the repetition would be biased.
class DistinctConfigurations {
 public:
  struct Configuration {
    /// It is equal for equal links, and empty if the links are unknown.
    std::string fingerprint;
    /// The name of its chain and stream, or empty if they are unknown.
    std::string replica;
    std::optional<std::uint64_t> update;
  };

  /// Adds a configuration, and returns false if it repeats an earlier one.
  bool add(const Configuration& configuration);

  /// Whether some stream has several configurations, but no stream has two that differ. Their scatter then gives no
  /// error.
  [[nodiscard]] bool is_frozen() const { return has_repetition_ && !has_moved_; }

 private:
  struct Links {
    std::set<std::uint64_t> updates;
    /// A copy with an unknown update has been counted. The first copy that has an update is taken to be the same one.
    bool awaits_update = false;
  };

  bool is_new(const Configuration& configuration);

  std::map<std::string, Links> links_;
  std::set<std::pair<std::string, std::uint64_t>> places_;
  std::map<std::string, std::string> first_of_replica_;
  bool has_repetition_ = false;
  bool has_moved_ = false;
};

}  // namespace quarry
