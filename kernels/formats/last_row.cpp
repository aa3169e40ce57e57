#include "kernels/formats/last_row.h"

#include <array>
#include <bit>
#include <complex>

#include "kernels/formats/format.h"

namespace quarry::formats {
namespace {

using Complex = std::complex<double>;

/// (row 0 x row 1)*. Nearly every file is SU(3), so it has its own short way.
void rebuild_su3(Complex* u) {
  u[6] = std::conj(u[1] * u[5] - u[2] * u[4]);
  u[7] = std::conj(u[2] * u[3] - u[0] * u[5]);
  u[8] = std::conj(u[0] * u[4] - u[1] * u[3]);
}

void rebuild_sun(Complex* u, int n) {
  // minors[S] is the determinant of the first |S| rows in the set S of columns, expanded along its last row.
  std::array<Complex, 1U << kMostColours> minors{1.0};
  const unsigned all = (1U << n) - 1;
  for (unsigned columns = 1; columns < all; ++columns) {
    const Complex* row = u + (std::popcount(columns) - 1) * n;
    double sign = 1;
    for (int column = n - 1; column >= 0; --column) {
      if ((columns >> column & 1U) == 0) continue;
      minors[columns] += sign * row[column] * minors[columns ^ (1U << column)];
      sign = -sign;
    }
  }
  for (int column = 0; column < n; ++column) {
    const double sign = (n - 1 + column) % 2 == 0 ? 1 : -1;
    u[(n - 1) * n + column] = sign * std::conj(minors[all ^ (1U << column)]);
  }
}

}  // namespace

void rebuild_last_row(std::span<double> matrix, int colours) {
  auto* u = reinterpret_cast<Complex*>(matrix.data());
  if (colours == 3) {
    rebuild_su3(u);
  } else {
    rebuild_sun(u, colours);
  }
}

}  // namespace quarry::formats
