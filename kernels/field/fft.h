// The Fourier transform of a field, on any grid. Collective.
//
// Mode n lies where site n does. The ranks along a cut direction trade parts of lines for whole ones, so no rank
// ever holds more than its share. Results repeat on the same grid, but round differently on another.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kernels/comm/site_copy.h"
#include "kernels/device/fft_plan.h"

namespace quarry {

class Fft {
 public:
  /// For fields on all sites, with one right-hand side. It runs along all four directions or the first three, in the
  /// shape's precision, whatever that of the fields is.
  explicit Fft(const FieldShape& shape, int directions = kDirections);
  ~Fft();
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;

  /// f(n) = sum over x of exp(sign 2 pi i n.x / L) f(x), with no normalisation.
  void transform(Field& field, FftSign sign);

  /// A real function of the mode, for filter().
  [[nodiscard]] Buffer tabulate(const std::function<double(const Coordinate& mode)>& weight) const;
  /// Multiplies each mode by its weight. `out` may be `in`.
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
