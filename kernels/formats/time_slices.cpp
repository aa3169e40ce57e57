#include "kernels/formats/time_slices.h"

#include <algorithm>

namespace quarry::formats {
namespace {

/// Re tr (a b) (c d)^dagger
template <int N>
double loop_trace(const double* a, const double* b, const double* c, const double* d) {
  double trace = 0;
  for (int row = 0; row < N; ++row) {
    for (int column = 0; column < N; ++column) {
      std::array<double, 4> products{};
      for (int k = 0; k < N; ++k) {
        const int left = 2 * (row * N + k);
        const int right = 2 * (k * N + column);
        products[0] += a[left] * b[right] - a[left + 1] * b[right + 1];
        products[1] += a[left] * b[right + 1] + a[left + 1] * b[right];
        products[2] += c[left] * d[right] - c[left + 1] * d[right + 1];
        products[3] += c[left] * d[right + 1] + c[left + 1] * d[right];
      }
      trace += products[0] * products[2] + products[1] * products[3];
    }
  }
  return trace;
}

constexpr std::array kLoopTraces = {loop_trace<1>, loop_trace<2>, loop_trace<3>,
                                    loop_trace<4>, loop_trace<5>, loop_trace<6>};

}  // namespace

SlicePairs::SlicePairs(const Description& description, Visit visit)
    : visit_(std::move(visit)),
      slice_numbers_(description.sites() / description.extents[3] * description.site_numbers()),
      slices_(description.extents[3]) {}

void SlicePairs::add(std::span<const double> links) {
  while (!links.empty()) {
    const std::size_t count = std::min(links.size(), slice_numbers_ - current_.size());
    current_.reserve(slice_numbers_);
    current_.insert(current_.end(), links.data(), links.data() + count);
    links = links.subspan(count);
    if (current_.size() == slice_numbers_) end_slice();
  }
}

void SlicePairs::end_slice() {
  const int t = slices_done_++;
  if (t > 0) visit_(t - 1, t == 1 ? first_ : previous_, current_);
  if (t == slices_ - 1) visit_(t, current_, t == 0 ? current_ : first_);
  current_.swap(t == 0 ? first_ : previous_);
  current_.clear();
}

void MeanSums::add(std::span<const double> slice, std::span<const double> next) {
  const auto trace_of = kLoopTraces.at(colours_ - 1);
  const std::size_t link = 2 * colours_ * colours_;
  long double plaquettes = 0;
  long double links = 0;
  for (std::size_t site = 0; site < slice.size() / (4 * link); ++site) {
    const double* here = &slice[site * 4 * link];
    std::array<const double*, 4> ahead{};
    ahead[3] = &next[site * 4 * link];
    for (std::size_t mu = 0, stride = 1; mu < 3; stride *= extents_[mu++]) {
      const std::size_t x = site / stride % extents_[mu];
      ahead[mu] = &slice[(site - x * stride + (x + 1) % extents_[mu] * stride) * 4 * link];
    }
    for (std::size_t mu = 0; mu < 4; ++mu) {
      for (int i = 0; i < colours_; ++i) links += here[mu * link + 2 * i * (colours_ + 1)];
      for (std::size_t nu = 0; nu < mu; ++nu) {
        plaquettes += trace_of(here + mu * link, ahead[mu] + nu * link, here + nu * link, ahead[nu] + mu * link);
      }
    }
  }
  plaquettes_ += plaquettes;
  links_ += links;
}

Means MeanSums::means() const {
  long double diagonal_elements = colours_;
  for (const int extent : extents_) diagonal_elements *= extent;
  return {static_cast<double>(plaquettes_ / (6 * diagonal_elements)),
          static_cast<double>(links_ / (4 * diagonal_elements))};
}

}  // namespace quarry::formats
