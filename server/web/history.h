#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "common/statistics/distinct_configurations.h"
#include "quarry/v1/result.pb.h"
#include "server/web/estimator.h"

namespace quarry::server::web {

struct Measurement {
  std::uint64_t index;
  std::uint64_t update;
  double value;
};

/// One real number of an observable, on each different configuration where it was measured.
class History {
 public:
  struct Key {
    std::string step;
    std::string observable;
    /// A place in Observable.values.
    std::uint32_t element = 0;

    bool operator==(const Key&) const = default;
  };

  explicit History(Key key) : key_(std::move(key)) {}

  void add(const v1::ConfigurationResult& result);

  /// Each in the order of its indices.
  [[nodiscard]] const std::map<std::uint32_t, std::vector<Measurement>>& streams() const { return streams_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  /// Of a long chain, it may lag behind count().
  CountedEstimate estimate();

 private:
  [[nodiscard]] std::vector<Replica> replicas() const;

  Key key_;
  std::map<std::uint32_t, std::vector<Measurement>> streams_;
  std::size_t count_ = 0;
  DistinctConfigurations distinct_;
  Estimator estimator_;
};

/// At most `most` of them: the lowest and the highest of each stretch, so that a plot loses no spike.
std::vector<Measurement> thinned(std::span<const Measurement> measurements, std::size_t most);

}  // namespace quarry::server::web
