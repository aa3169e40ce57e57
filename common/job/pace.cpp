#include "common/job/pace.h"

#include <algorithm>

namespace quarry {

void Pace::record(std::uint64_t done, double now) {
  if (last_ && done == last_->done) return;
  if (last_ && done < last_->done) first_.reset();
  if (last_ && !first_) first_ = {done, now};
  last_ = {done, now};
}

std::optional<double> Pace::seconds_to(std::uint64_t total, double now) const {
  if (!first_ || last_->done == first_->done || last_->done >= total) return std::nullopt;
  const double each = (last_->time - first_->time) / static_cast<double>(last_->done - first_->done);
  const double left = each * static_cast<double>(total - last_->done) - (now - last_->time);
  return left > 0 ? std::optional(left) : std::nullopt;
}

void JobPace::record(const v1::JobStatus& status, double now) {
  updates_.record(status.updates_done(), now);
  configurations_.record(status.configurations_done(), now);
}

std::optional<double> JobPace::seconds_left(const v1::JobStatus& status, double now) const {
  if (status.state() != v1::JobStatus::STATE_RUNNING) return std::nullopt;
  // Updates alone miss the cost of the steps, and configurations alone that of a later stream's thermalisation.
  return std::max(updates_.seconds_to(status.updates_total(), now),
                  configurations_.seconds_to(status.configurations_total(), now));
}

}  // namespace quarry
