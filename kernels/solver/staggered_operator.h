// A staggered D, with what its solves share. Collective.
#pragma once

#include <optional>

#include "kernels/solver/lanczos.h"
#include "kernels/solver/precision.h"

namespace quarry {

/// -D^2 on the sites of one parity. M†M is this plus 4 m^2.
class StaggeredNormalOperator final : public NormalOperator {
 public:
  explicit StaggeredNormalOperator(const Hop& hop, Sites parity = Sites::even) : hop_(hop), parity_(parity) {}

  [[nodiscard]] Field vector(int sources) const override { return hop_.quark_field(parity_, sources); }

  void start(const Field& p, const Active& active, const Sums* norms) override {
    if (!hopped_ || hopped_->depth() != p.depth()) hopped_ = hop_.quark_field(opposite(parity_), p.depth());
    hop_.apply(*hopped_, p, {.active = active, .norms = norms});
  }

  void finish(Field& out, const Mix& mix) override { hop_.apply(out, *hopped_, mix.with_hop_times(-1)); }

 private:
  const Hop& hop_;
  Sites parity_;
  std::optional<Field> hopped_;
};

class StaggeredOperator : public HopForms {
 public:
  using HopForms::HopForms;

  /// Of -D^2 on the even sites. They deflate all later solves.
  const Modes& find_modes(const ModeSearch& search, const Pulse& pulse) {
    modes_.reset();
    forget_copy();
    StaggeredNormalOperator normal(exact());
    return modes_.emplace(lowest_modes(normal, search, pulse));
  }
  [[nodiscard]] const Modes* modes() const { return modes_ ? &*modes_ : nullptr; }

 private:
  std::optional<Modes> modes_;
};

}  // namespace quarry
