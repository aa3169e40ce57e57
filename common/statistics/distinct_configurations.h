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
    /// Equal for equal links. Empty where nothing is known of them.
    std::string fingerprint;
    /// Its chain and stream. Empty where they are not known.
    std::string replica;
    std::optional<std::uint64_t> update;
  };

  /// Whether it counts, after all that were added before.
  bool add(const Configuration& configuration);

  /// Some stream has several configurations, but none has two that differ. Their scatter then says nothing.
  [[nodiscard]] bool is_frozen() const { return has_repetition_ && !has_moved_; }

 private:
  struct Links {
    std::set<std::uint64_t> updates;
    /// A copy that does not know its update has been counted, and stands for the first one that does.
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
