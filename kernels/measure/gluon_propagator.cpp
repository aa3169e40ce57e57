#include "kernels/measure/gluon_propagator.h"

#include <algorithm>
#include <cmath>

#include "kernels/field/fft.h"
#include "kernels/field/linear_algebra.h"
#include "kernels/gauge/link_maps.h"

namespace quarry {
namespace {

/// Sorts the modes in the cylinder into shells of equal p2. A mode and its reflections are in one shell.
class Shells {
 public:
  Shells(const Coordinate& extents, double cylinder) : extents_(extents) {
    for (int mu = 0; mu < kDirections; ++mu) folded_[mu] = extents[mu] / 2 + 1;
    const double radius = cylinder / std::min({extents[0], extents[1], extents[2]});
    const MomentumSquared p2_of(extents);
    std::vector<std::pair<double, std::uint64_t>> inside;
    for (std::uint64_t index = 0; index < volume_of(folded_); ++index) {
      const Coordinate n = coordinate_of(index, folded_);
      if (distance2_from_diagonal(n) <= radius * radius + kRounding) inside.emplace_back(p2_of(n), index);
    }
    std::ranges::sort(inside);

    shell_.assign(volume_of(folded_), -1);
    for (const auto& [value, index] : inside) {
      if (p2.empty() || value > p2.back() + kRounding) {
        p2.push_back(value);
        modes.push_back(0);
      }
      shell_[index] = static_cast<int>(p2.size()) - 1;
      modes.back() += reflections(coordinate_of(index, folded_));
    }
  }

  /// Returns the shell of a mode, or -1 if the mode is outside the cylinder.
  [[nodiscard]] int of(Coordinate n) const {
    for (int mu = 0; mu < kDirections; ++mu) n[mu] = std::min(n[mu], extents_[mu] - n[mu]);
    return shell_[index_of(n, folded_)];
  }

  std::vector<double> p2;
  std::vector<double> modes;

 private:
  static constexpr double kRounding = 1e-12;

  /// Momenta are measured here in units of 2 pi.
  [[nodiscard]] double distance2_from_diagonal(const Coordinate& n) const {
    double squares = 0;
    double sum = 0;
    for (int mu = 0; mu < kDirections; ++mu) {
      squares += std::pow(1.0 * n[mu] / extents_[mu], 2);
      sum += 1.0 * n[mu] / extents_[mu];
    }
    return squares - sum * sum / kDirections;
  }

  [[nodiscard]] int reflections(const Coordinate& n) const {
    int count = 1;
    for (int mu = 0; mu < kDirections; ++mu) count *= n[mu] == 0 || 2 * n[mu] == extents_[mu] ? 1 : 2;
    return count;
  }

  Coordinate extents_;
  Coordinate folded_{};
  std::vector<int> shell_;
};

}  // namespace

GluonPropagator measure_gluon_propagator(const GaugeField& u, double beta, double cylinder) {
  const Lattice& lattice = u.lattice();
  const Shells shells(lattice.extents(), cylinder);
  const Buffer labels = u[0].tables().tabulate([&](const Coordinate& n) { return shells.of(n); });
  const int count = static_cast<int>(shells.p2.size());

  // Two real fields share each complex transform. That mixes p with -p, but does not change the sum over a shell. Nor
  // does the phase of half a link, which is left out.
  Field a = u.algebra_field();
  Fft fft(a.shape());
  GluonPropagator result{shells.p2, std::vector<double>(count)};
  for (const Field& links : u.directions()) {
    add_algebra_part(a, 0, std::sqrt(beta / (2 * u.colours())), links, nullptr, u.group());
    fft.transform(a, FftSign::forward);
    const std::vector<double> sums = norm2_by_label(a, labels.as<int>(), count);
    for (int i = 0; i < count; ++i) {
      result.propagator[i] +=
          2 * sums[i] / ((i == 0 ? 4 : 3) * u.group().generators() * lattice.volume() * shells.modes[i]);
    }
  }
  return result;
}

}  // namespace quarry
