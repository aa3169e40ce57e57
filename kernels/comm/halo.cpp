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
  // A GPU's launch returns at once, so the interior runs while the host sends.
  if (plan_->split != nullptr) kernel(plan_->split->interior);
  send_over_network();
  if (plan_->split == nullptr && plan_->has_chunks) return run_in_chunks(kernel);
  receive(kChunks - 1);
  kernel(plan_->split != nullptr ? plan_->split->boundary : tables_.packs(sites_));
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

void Halo::run_in_chunks(const std::function<void(const PackSet&)>& kernel) {
  const PackSet all = tables_.packs(sites_);
  // MPI moves long messages only while it is called, so a CPU comes back to it this often.
  constexpr unsigned kUnit = 2 * device::kItemBlock;
  const unsigned piece = device::is_gpu() ? all.count : (all.count / 32 / kUnit + 1) * kUnit;
  unsigned done = 0;
  bool has_all = false;
  for (int chunk = 0; chunk + 1 < kChunks && !has_all; ++chunk) {
    receive(chunk);
    while (done < chunk_end(all.count, chunk) && !has_all) {
      const unsigned end = std::min(done + piece, chunk_end(all.count, chunk));
      kernel(all.part(std::exchange(done, end), end));
      has_all = plan_->network->poll();
    }
  }
  receive(kChunks - 1);
  kernel(all.part(done, all.count));
}

}  // namespace quarry
