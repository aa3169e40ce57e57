#include "kernels/comm/halo.h"

#include <algorithm>
#include <optional>

namespace quarry {

void* Halo::add(const PackArray& field, const StencilTable& table, HaloProjection projection) {
  if (table.ghosts.packs() == 0) return nullptr;
  if (!projection.fill)
    projection = {field.components(), [&field](const GhostFill& fill) { fill_with_sites(fill, field); }};
  reads_.push_back({&table, {&table.ghosts, field.packing(), projection.components, field.rhs_count()}});
  fills_.push_back(std::move(projection.fill));
  exchanger_.place_last(reads_);
  return reads_.back().ghosts.data;
}

void Halo::run(const std::function<void(const PackSet&)>& kernel) {
  gather();
  if (plan_->order == nullptr) {
    receive(kChunks - 1);
    return kernel(tables_.packs(sites_));
  }

  const SiteTables::InteriorFirst& order = *plan_->order;
  unsigned done = 0;
  const auto run_until = [&](unsigned end) {
    if (done < end) kernel(order.packs.part(done, end));
    done = std::max(done, end);
  };
  bool has_all = false;
  const auto run_and_poll_until = [&](unsigned end) {
    while (done < end && !has_all) {
      run_until(std::min(done + plan_->piece, end));
      has_all = plan_->network->poll();
    }
  };

  // A GPU's launch returns at once, so the interior runs while the host sends.
  if (device::is_gpu()) run_until(order.interior);
  send_over_network();
  run_and_poll_until(order.interior);
  for (int chunk = 0; plan_->has_chunks && chunk + 1 < kChunks && !has_all; ++chunk) {
    receive(chunk);
    run_and_poll_until(order.ends[chunk]);
  }
  receive(kChunks - 1);
  run_until(order.packs.count);
}

void Halo::exchange() {
  gather();
  send_over_network();
  receive(kChunks - 1);
}

void Halo::gather() {
  plan_ = &exchanger_.start(reads_, tables_, sites_);
  std::optional<device::SideStream> aside;
  if (uses_side_stream()) {
    exchanger_.events().field_written.record();
    aside.emplace();
    exchanger_.events().field_written.hold_stream();
  }
  if (plan_->direct) plan_->direct->await_receivers();
  for (std::size_t i = 0; i < reads_.size(); ++i) fill(i, 0, reads_[i].ghosts.plan->blended.first);
  if (plan_->direct) plan_->direct->send();
  if (aside) exchanger_.events().gathered.record();
}

void Halo::send_over_network() {
  if (!plan_->network) return;
  const device::SideStream aside;
  plan_->network->send();
}

void Halo::receive(int last_chunk) {
  const int first_chunk = std::exchange(received_chunks_, last_chunk + 1);
  if (first_chunk > last_chunk) return;
  // Later kernels may write the fields that are being gathered.
  if (first_chunk == 0 && uses_side_stream()) exchanger_.events().gathered.hold_stream();
  for (int chunk = first_chunk; chunk <= last_chunk; ++chunk) {
    if (plan_->direct) plan_->direct->await(chunk);
    if (plan_->network) plan_->network->await(chunk);
  }
  for (std::size_t i = 0; i < reads_.size(); ++i) {
    const GhostPlan::Range& blended = reads_[i].ghosts.plan->blended;
    fill(i, first_chunk == 0 ? blended.first : blended.ends[first_chunk - 1], blended.ends[last_chunk]);
  }
}

void Halo::fill(std::size_t read, unsigned first, unsigned end) const {
  if (first < end) fills_[read]({reads_[read].ghosts, plan_->destinations[read], first, end});
}

}  // namespace quarry
