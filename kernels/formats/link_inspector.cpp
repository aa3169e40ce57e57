#include "kernels/formats/link_inspector.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "kernels/formats/format.h"
#include "kernels/formats/last_row.h"

namespace quarry::formats {
namespace {

/// Far above the rounding of 32 bits, and far below what fattening or a wrong order of the numbers does.
constexpr double kMostDistance = 1e-4;

/// The largest squared modulus among the elements of U U† - 1.
template <int N>
double unitarity_defect(const double* u) {
  double defect = 0;
  for (int i = 0; i < N; ++i) {
    for (int j = 0; j <= i; ++j) {
      const double* a = u + 2 * N * i;
      const double* b = u + 2 * N * j;
      double re = i == j ? -1 : 0;
      double im = 0;
      for (int k = 0; k < 2 * N; k += 2) {
        re += a[k] * b[k] + a[k + 1] * b[k + 1];
        im += a[k + 1] * b[k] - a[k] * b[k + 1];
      }
      defect = std::max(defect, re * re + im * im);
    }
  }
  return defect;
}

constexpr std::array kUnitarityDefects = {unitarity_defect<1>, unitarity_defect<2>, unitarity_defect<3>,
                                          unitarity_defect<4>, unitarity_defect<5>, unitarity_defect<6>};

/// |det U - value|^2. The determinant is the overlap of the last row with the row that would make it 1.
double determinant_defect(std::span<const double> link, int colours, double value) {
  std::array<double, 2 * kMostColours * kMostColours> special;
  std::ranges::copy(link, special.begin());
  rebuild_last_row(std::span(special).first(link.size()), colours);
  double re = -value;
  double im = 0;
  for (std::size_t k = link.size() - 2 * colours; k < link.size(); k += 2) {
    re += link[k] * special[k] + link[k + 1] * special[k + 1];
    im += link[k + 1] * special[k] - link[k] * special[k + 1];
  }
  return re * re + im * im;
}

bool is_small(double defect) { return defect <= kMostDistance * kMostDistance; }

}  // namespace

std::string site_text(std::uint64_t site, const std::array<int, 4>& extents) {
  std::array<std::uint64_t, 4> x{};
  for (std::size_t mu = 0; mu < 4; site /= extents[mu++]) x[mu] = site % extents[mu];
  return fmt::format("[{}]", fmt::join(x, ", "));
}

LinkInspector::LinkInspector(const Description& description)
    : description_(description),
      is_special_(description.group.starts_with("SU")),
      first_of_last_slice_(description.sites() - description.sites() / description.extents[3]) {}

void LinkInspector::inspect(std::span<double> links, std::uint64_t site) {
  const std::size_t numbers = links.size() / 4;
  for (std::size_t mu = 0; mu < 4 && !fault_; ++mu) {
    const std::span<double> link = links.subspan(mu * numbers, numbers);
    if (mu == 3 && site >= first_of_last_slice_) {
      inspect_edge(link, site);
    } else {
      require_in_group(link, site);
    }
  }
}

void LinkInspector::inspect_edge(std::span<double> link, std::uint64_t site) {
  const int colours = description_.colours;
  const bool is_zero = std::ranges::count(link, 0.0) == std::ssize(link);
  if (site == first_of_last_slice_) {
    if (is_zero) edge_ = Edge::open;
    if (is_special_ && colours % 2 == 1 && is_small(determinant_defect(link, colours, -1))) edge_ = Edge::negated;
  }
  if (edge_ == Edge::open) {
    if (is_zero) return;
    fault_ = fmt::format("the time link at the site {} is 0 and so not unitary, but that at {} is not 0",
                         site_text(first_of_last_slice_, description_.extents), site_text(site, description_.extents));
    return;
  }
  if (edge_ == Edge::negated) {
    for (double& number : link) number = -number;
    for (int i = 0; i < colours; ++i) negated_traces_ += link[2 * i * (colours + 1)];
  }
  require_in_group(link, site);
}

void LinkInspector::require_in_group(std::span<const double> link, std::uint64_t site) {
  const int colours = description_.colours;
  if (const double defect = kUnitarityDefects.at(colours - 1)(link.data()); !is_small(defect)) {
    fault_ = fmt::format(
        "a link at the site {} is not unitary: it is off by {:.2g}, and the limit is {:g}; the file holds fat links "
        "or another field, or is corrupt",
        site_text(site, description_.extents), std::sqrt(defect), kMostDistance);
  } else if (is_special_ && !is_small(determinant_defect(link, colours, 1))) {
    fault_ = fmt::format(
        "a link at the site {} is unitary but not in {}, as its determinant is not 1; the file holds phases or "
        "boundary signs, or its group is U({})",
        site_text(site, description_.extents), description_.group, colours);
  }
}

double LinkInspector::change_of_link_trace() const {
  return 2 * negated_traces_ / (4.0 * description_.colours * static_cast<double>(description_.sites()));
}

}  // namespace quarry::formats
