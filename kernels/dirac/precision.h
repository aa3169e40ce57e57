// Which links a solver iterates with.
#pragma once

#include <optional>
#include <vector>

#include "kernels/dirac/dslash_links.h"

namespace quarry {

/// A hop, and the copy of it that a solver last asked for.
class HopForms {
 public:
  explicit HopForms(DslashLinks hop) : exact_(std::move(hop)) {}

  [[nodiscard]] const DslashLinks& exact() const { return exact_; }

  /// It lasts until another form is asked for: one copy costs memory enough, and is made in a few iterations' time.
  const DslashLinks& in(const LinkForm& form) {
    if (form == exact_.form()) return exact_;
    if (copy_ && copy_->form() != form) copy_.reset();
    return copy_ ? *copy_ : copy_.emplace(exact_.in(form));
  }

  void forget_copy() { copy_.reset(); }

 private:
  DslashLinks exact_;
  std::optional<DslashLinks> copy_;
};

struct SolverPrecision {
  /// Of the inner iteration. By default the fastest that is safe, and more if a solve stalls.
  std::optional<Storage> storage{};
  std::optional<int> reals{};
  /// The solution is held in single precision, not in double.
  bool rounds_solution = false;
};

/// The forms to iterate with, each until it stalls. `fastest` stands for what `precision` leaves open. Compression
/// never decides whether a solve converges, so the last has whole links.
std::vector<LinkForm> forms_to_try(const SolverPrecision& precision, const LinkForm& fastest);

LinkForm fastest_staggered_form(int colours, double mass);
LinkForm fastest_wilson_form(int colours, int slices);

}  // namespace quarry
