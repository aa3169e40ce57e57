#include "kernels/comm/halo.h"

#include <algorithm>
#include <optional>

namespace quarry {

void* Halo::add(const PackArray& field, const StencilTable& table, HaloProjection projection) {
  if (table.ghosts.packs() == 0) return nullptr;
  if (!projection.fill) projection = first_components_of(field, field.components());
  reads_.push_back({&table, {&table.ghosts, field.packing(), projection.components, field.rhs_count()}});
  fills_.push_back(std::move(projection.fill));
  exchanger_.place_last(reads_);
  return reads_.back().ghosts.data;
}

void Halo::run(const Kernel& kernel) {
  gather();
  if (plan_->order == nullptr) {
    send_and_receive();
    kernel(tables_.packs(sites_));
  } else if (device::is_gpu() && !plan_->has_chunks) {
    run_on_two_streams(kernel);
  } else {
    run_in_chunks(kernel);
  }
}

void Halo::exchange() {
  gather();
  send_and_receive();
}

void Halo::run_on_two_streams(const Kernel& kernel) {
  const SiteTables::InteriorFirst& order = *plan_->order;
  kernel(order.packs.part(0, order.interior));
  {
    // The boundary then fills the GPU while the interior drains.
    const device::SideStream aside;
    send();
    receive(kChunks - 1);
    kernel(order.packs.part(order.interior, order.packs.count));
    exchanger_.events().side_work.record();
  }
  exchanger_.events().side_work.hold_stream();
  // Together the two launches take one turn.
  if (order.interior > 0) device::next_launch_is_backwards();
}

void Halo::run_in_chunks(const Kernel& kernel) {
  const SiteTables::InteriorFirst& order = *plan_->order;
  unsigned done = 0;
  bool has_all = false;
  const auto run_until = [&](unsigned end) {
    while (done < end && !has_all) {
      const unsigned first = std::exchange(done, std::min(done + plan_->piece, end));
      kernel(order.packs.part(first, done));
      has_all = plan_->network->poll();
    }
  };

  send_aside();
  run_until(order.interior);
  for (int chunk = 0; plan_->has_chunks && chunk + 1 < kChunks && !has_all; ++chunk) {
    receive(chunk);
    run_until(order.ends[chunk]);
  }
  receive(kChunks - 1);
  kernel(order.packs.part(done, order.packs.count));
}

void Halo::gather() {
  plan_ = &exchanger_.start(reads_, tables_, sites_);
  std::optional<device::SideStream> aside;
  if (plan_->order != nullptr) {
    exchanger_.events().field_written.record();
    aside.emplace();
    exchanger_.events().field_written.hold_stream();
  }
  if (plan_->direct) plan_->direct->await_receivers();
  for (std::size_t i = 0; i < reads_.size(); ++i) fill(i, 0, reads_[i].ghosts.plan->blended.first);
}

void Halo::send() const {
  if (plan_->direct) plan_->direct->send();
  if (plan_->network) plan_->network->send();
}

void Halo::send_aside() const {
  {
    const device::SideStream aside;
    if (plan_->direct) plan_->direct->send();
    exchanger_.events().side_work.record();
    if (plan_->network) plan_->network->send();
  }
  // Later kernels may write the fields that are being gathered, and later signals must not pass this one.
  exchanger_.events().side_work.hold_stream();
}

void Halo::send_and_receive() {
  if (plan_->order != nullptr) {
    send_aside();
  } else {
    send();
  }
  receive(kChunks - 1);
}

void Halo::receive(int last_chunk) {
  const int first_chunk = std::exchange(received_chunks_, last_chunk + 1);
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
