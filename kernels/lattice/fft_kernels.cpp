#include "kernels/lattice/fft_kernels.h"

#include "kernels/target/loop.h"
#include "kernels/target/view.h"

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

}  // namespace

void deal_lines(const LineShares& shares, const void* array, void* dealt) {
  const auto* from = static_cast<const Number*>(array);
  auto* to = static_cast<Number*>(dealt);
  for_each_index(
      static_cast<unsigned>(shares.numbers()), 1, SITE_LAMBDA(unsigned index, unsigned) {
        const LinePlaces place(shares, index);
        to[index] = place.is_padding ? Number{} : from[place.in_array];
      });
}

void collect_lines(const LineShares& shares, const void* dealt, void* array) {
  const auto* from = static_cast<const Number*>(dealt);
  auto* to = static_cast<Number*>(array);
  for_each_index(
      static_cast<unsigned>(shares.numbers()), 1, SITE_LAMBDA(unsigned index, unsigned) {
        const LinePlaces place(shares, index);
        if (!place.is_padding) to[place.in_array] = from[index];
      });
}

void weigh_modes(void* array, const double* weights, unsigned modes, int components) {
  auto* numbers = static_cast<Number*>(array);
  for_each_index(
      modes, 1, SITE_LAMBDA(unsigned mode, unsigned) {
        const double weight = weights[mode];
        for (int c = 0; c < components; ++c) {
          Number& number = numbers[std::size_t{modes} * c + mode];
          number = {weight * number.re, weight * number.im};
        }
      });
}

}  // namespace quarry
