// The Fourier transform of a field, on any grid of ranks. Collective.
//
// Mode n is stored in the place of site n. The ranks along a partitioned direction exchange their parts of many lines
// for a few whole lines, so no rank ever holds more than its share. Results repeat exactly on the same grid, but round
// differently on another.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kernels/comm/site_copy.h"
#include "kernels/device/fft_plan.h"

namespace quarry {

/// The squared lattice momentum of a mode: the sum of (2 sin(pi n / L))^2 over the first directions.
class MomentumSquared {
 public:
  explicit MomentumSquared(const Coordinate& extents);

  double operator()(const Coordinate& mode, int directions = kDirections) const {
    double sum = 0;
    for (int mu = 0; mu < directions; ++mu) sum += terms_[mu][mode[mu]];
    return sum;
  }

 private:
  std::array<std::vector<double>, kDirections> terms_;
};

class Fft {
 public:
  /// Plans the transform of fields that are on all sites and have one right-hand side. It runs along all four
  /// directions or the first three. It computes in the shape's precision, whatever the precision of the fields.
  explicit Fft(const FieldShape& shape, int directions = kDirections);
  ~Fft();
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;

  /// f(n) = sum over x of exp(sign 2 pi i n.x / L) f(x), with no normalisation.
  void transform(Field& field, FftSign sign);

  /// Tabulates a real function of the mode, as weights for filter(). Several threads call it at once.
  [[nodiscard]] Buffer tabulate(const std::function<double(const Coordinate& mode)>& weight) const;
  /// Transforms, multiplies each mode by its weight, and transforms back. `out` may be `in`.
  void filter(Field& out, const Field& in, const Buffer& weights);

 private:
  class Transposed;

  [[nodiscard]] FlatSites flat() const;
  void load(const Field& field);
  void store(Field& field) const;
  void run(FftSign sign);

  const Lattice& lattice_;
  int components_;
  int directions_;
  Precision precision_;
  /// [component][t][z][y][x]
  Buffer data_;
  std::vector<std::unique_ptr<FftPlan>> in_place_;
  std::vector<std::unique_ptr<Transposed>> transposed_;
  MessageBuffer parts_, lines_;
};

}  // namespace quarry
