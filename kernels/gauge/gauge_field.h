// U_mu(x) goes from x to x + mu, and transforms as g(x) U_mu(x) g(x + mu)†. Every function is collective.
#pragma once

#include <span>
#include <vector>

#include "kernels/lattice/field.h"
#include "kernels/lattice/noise.h"

namespace quarry {

class GaugeField {
 public:
  /// Its links start undefined.
  GaugeField(const Lattice& lattice, int colours) : colours_(colours) {
    for (int mu = 0; mu < kDirections; ++mu) links_.emplace_back(lattice, Sites::all, colours * colours);
  }

  [[nodiscard]] GaugeField copy() const {
    GaugeField twin(lattice(), colours_);
    for (int mu = 0; mu < kDirections; ++mu) twin[mu].assign(links_[mu]);
    return twin;
  }

  [[nodiscard]] const Lattice& lattice() const { return links_.front().lattice(); }
  [[nodiscard]] int colours() const { return colours_; }
  Field& operator[](int mu) { return links_[mu]; }
  const Field& operator[](int mu) const { return links_[mu]; }
  std::span<Field> directions() { return links_; }
  [[nodiscard]] std::span<const Field> directions() const { return links_; }

 private:
  int colours_;
  std::vector<Field> links_;
};

void set_cold(GaugeField& u);
/// Each link from the Haar measure.
void set_hot(GaugeField& u, std::uint64_t key);
/// Projects each link into SU(N).
void reunitarise(GaugeField& u);

/// g is a matrix on every site.
void gauge_transform(GaugeField& u, const Field& g);
/// By a g from the Haar measure.
void random_gauge_transform(GaugeField& u, std::uint64_t key);

}  // namespace quarry
