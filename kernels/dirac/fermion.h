// A fermion action on one gauge field, with what its solves at all masses share: links and low modes. Collective.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/dirac/dslash_links.h"
#include "kernels/solver/lanczos.h"

namespace quarry {

using LinksPtr = std::shared_ptr<const DslashLinks>;

/// It must outlive the operators and solvers that are made from it.
class Fermion {
 public:
  explicit Fermion(DslashLinks links) : exact_(std::make_shared<DslashLinks>(std::move(links))) {}
  Fermion(Fermion&&) = default;
  Fermion& operator=(Fermion&&) = default;
  virtual ~Fermion() = default;

  /// In double precision, and uncompressed.
  [[nodiscard]] const DslashLinks& links() const { return *exact_; }
  [[nodiscard]] const Lattice& lattice() const { return exact_->lattice(); }
  [[nodiscard]] int colours() const { return exact_->colours(); }

  /// The links in a sloppy format. A copy takes much memory and only a few iterations' time, so making one frees the
  /// others that no operator holds.
  LinksPtr links_in(const LinkFormat& format);
  void forget_copies() { copies_.clear(); }

  /// Finds the lowest modes of the normal operator, which then deflate later solves.
  const Modes& find_modes(double mass, const ModeSearch& search, const Progress& progress);
  /// Null if none have been found that serve this mass.
  [[nodiscard]] const Modes* modes(double mass) const;

 private:
  /// The positive operator whose modes deflate.
  virtual OperatorPtr operator_of_modes(double mass) = 0;
  [[nodiscard]] virtual bool modes_serve_all_masses() const = 0;

  LinksPtr exact_;
  std::vector<LinksPtr> copies_;
  std::optional<Modes> modes_;
  double mass_of_modes_ = 0;
};

}  // namespace quarry
