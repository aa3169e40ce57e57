// A staggered D, with what its solves share. Collective.
#pragma once

#include <optional>

#include "kernels/dirac/precision.h"
#include "kernels/solver/lanczos.h"

namespace quarry {

/// -D^2 on the sites of one parity. M†M is this plus 4 m^2.
class StaggeredNormalOperator final : public NormalOperator {
 public:
  explicit StaggeredNormalOperator(const DslashLinks& hop, Sites parity = Sites::even) : hop_(hop), parity_(parity) {}

  [[nodiscard]] Field vector(int sources) const override { return hop_.quark_field(parity_, sources); }

  void start(const Field& p, const RhsMask& active, const Sums* norms) override {
    if (!hopped_ || hopped_->rhs_count() != p.rhs_count()) hopped_ = hop_.quark_field(opposite(parity_), p.rhs_count());
    hop_.apply(*hopped_, p, {.active = active, .norms = norms});
  }

  void finish(Field& out, const Epilogue& epilogue) override { hop_.apply(out, *hopped_, epilogue.scaled_by(-1)); }

 private:
  const DslashLinks& hop_;
  Sites parity_;
  std::optional<Field> hopped_;
};

class StaggeredOperator : public HopForms {
 public:
  using HopForms::HopForms;

  /// Of -D^2 on the even sites. They deflate all later solves.
  const Modes& find_modes(const ModeSearch& search, const Progress& progress) {
    modes_.reset();
    forget_copy();
    StaggeredNormalOperator normal(exact());
    return modes_.emplace(lowest_modes(normal, search, progress));
  }
  [[nodiscard]] const Modes* modes() const { return modes_ ? &*modes_ : nullptr; }

 private:
  std::optional<Modes> modes_;
};

}  // namespace quarry
