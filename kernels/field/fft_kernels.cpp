#include "kernels/field/fft_kernels.h"

#include "kernels/device/loop.h"
#include "kernels/device/view.h"

namespace quarry {
namespace {

struct LinePlaces {
  SITE LinePlaces(const LineShares& shares, unsigned index) {
    const unsigned row = index / shares.lines_per_rank;
    const unsigned line = row / shares.length * shares.lines_per_rank + index % shares.lines_per_rank;
    is_padding = line >= shares.lines;
    in_array = (line / shares.inner * shares.length + row % shares.length) * shares.inner + line % shares.inner;
  }

  bool is_padding;
  unsigned in_array;
};

/// A unit is one number, or several that belong to adjacent lines.
template <class Unit>
void move_units(const LineShares& shares, const void* source, void* destination, bool dealing) {
  const auto* from = static_cast<const Unit*>(source);
  auto* to = static_cast<Unit*>(destination);
  for_each_index(
      static_cast<unsigned>(shares.numbers()), 1, SITE_LAMBDA(unsigned index, unsigned) {
        const LinePlaces place(shares, index);
        if (dealing) {
          to[index] = place.is_padding ? Unit{} : from[place.in_array];
        } else if (!place.is_padding) {
          to[place.in_array] = from[index];
        }
      });
}

template <class Real>
void move_lines(const LineShares& shares, const void* source, void* destination, bool dealing) {
  // Finding a number's place takes a CPU much longer than moving it.
  constexpr unsigned kRun = kOnGpu ? 1 : 16;
  if (shares.inner % kRun != 0 || shares.lines_per_rank % kRun != 0) {
    return move_units<std::array<Number<Real>, 1>>(shares, source, destination, dealing);
  }
  const LineShares in_runs{shares.inner / kRun,          shares.length, shares.lines / kRun,
                           shares.lines_per_rank / kRun, shares.ranks,  shares.precision};
  move_units<std::array<Number<Real>, kRun>>(in_runs, source, destination, dealing);
}

template <class Real>
void weigh(void* array, const double* weights, unsigned modes, int components) {
  auto* numbers = static_cast<Number<Real>*>(array);
  for_each_index(
      modes, 1, SITE_LAMBDA(unsigned mode, unsigned) {
        const auto weight = static_cast<Real>(weights[mode]);
        for (int c = 0; c < components; ++c) {
          Number<Real>& number = numbers[std::size_t{modes} * c + mode];
          number = {weight * number.re, weight * number.im};
        }
      });
}

}  // namespace

void deal_lines(const LineShares& shares, const void* array, void* dealt) {
  with_pack(shares.precision, [&]<class P>(P) { move_lines<Scalar<P>>(shares, array, dealt, true); });
}

void collect_lines(const LineShares& shares, const void* dealt, void* array) {
  with_pack(shares.precision, [&]<class P>(P) { move_lines<Scalar<P>>(shares, dealt, array, false); });
}

void weigh_modes(void* array, Precision precision, const double* weights, unsigned modes, int components) {
  with_pack(precision, [&]<class P>(P) { weigh<Scalar<P>>(array, weights, modes, components); });
}

}  // namespace quarry
