// A staggered D, with what its solves share. Collective.
#pragma once

#include <optional>

#include "kernels/solver/lanczos.h"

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

  void finish(Field& out, const Mix& mix) override {
    Mix negated = mix;
    for (double& factor : negated.hop.at) factor = -factor;
    hop_.apply(out, *hopped_, negated);
  }

 private:
  const Hop& hop_;
  Sites parity_;
  std::optional<Field> hopped_;
};

class StaggeredOperator {
 public:
  explicit StaggeredOperator(Hop hop) : exact_(std::move(hop)) {}

  [[nodiscard]] const Hop& exact() const { return exact_; }

  /// It lasts until another form is asked for: one copy costs memory enough, and is made in a few iterations' time.
  const Hop& in(const LinkForm& form) {
    if (form == exact_.form()) return exact_;
    if (copy_ && copy_->form() != form) copy_.reset();
    return copy_ ? *copy_ : copy_.emplace(exact_.in(form));
  }

  void forget_copy() { copy_.reset(); }

  /// Of -D^2 on the even sites. They deflate all later solves.
  const Modes& find_modes(const ModeSearch& search, const Pulse& pulse) {
    modes_.reset();
    copy_.reset();
    StaggeredNormalOperator normal(exact_);
    return modes_.emplace(lowest_modes(normal, search, pulse));
  }
  [[nodiscard]] const Modes* modes() const { return modes_ ? &*modes_ : nullptr; }

 private:
  Hop exact_;
  std::optional<Hop> copy_;
  std::optional<Modes> modes_;
};

}  // namespace quarry
