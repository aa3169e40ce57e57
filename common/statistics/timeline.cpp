#include "common/statistics/timeline.h"

#include <algorithm>
#include <numeric>

namespace quarry {

void Timeline::add(std::uint32_t stream, std::uint64_t index) {
  if (streams_.empty() || streams_.back().number != stream) streams_.push_back({stream, {}});
  std::vector<std::uint64_t>& indices = streams_.back().indices;
  indices.push_back(index);
  spacing_ = std::gcd(spacing_, index - indices.front());
}

std::vector<Replica> Timeline::replicas(const std::function<double(std::size_t)>& value) const {
  const std::uint64_t unit = std::max<std::uint64_t>(spacing_, 1);
  std::vector<Replica> all;
  std::size_t place = 0;
  for (const Stream& stream : streams_) {
    Replica& replica = all.emplace_back();
    for (const std::uint64_t index : stream.indices) {
      replica.resize((index - stream.indices.front()) / unit, kUndefined.mean);
      replica.push_back(value(place++));
    }
  }
  return all;
}

}  // namespace quarry
