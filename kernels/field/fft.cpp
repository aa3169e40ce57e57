#include "kernels/field/fft.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/field/fft_kernels.h"

namespace quarry {
namespace {

std::size_t sites_below(int mu, const Coordinate& extents) {
  std::size_t sites = 1;
  for (int nu = 0; nu < mu; ++nu) sites *= extents[nu];
  return sites;
}

LineShares shares_along(int mu, const Lattice& lattice, int components, Precision precision) {
  const Geometry& geometry = lattice.geometry();
  const auto length = static_cast<unsigned>(geometry.local[mu]);
  const auto ranks = static_cast<unsigned>(geometry.grid[mu]);
  const auto lines = static_cast<unsigned>(mpi_count(std::size_t{lattice.local_volume()} * components) / length);
  return {static_cast<unsigned>(sites_below(mu, geometry.local)),
          length,
          lines,
          (lines + ranks - 1) / ranks,
          ranks,
          precision};
}

}  // namespace

MomentumSquared::MomentumSquared(const Coordinate& extents) {
  for (int mu = 0; mu < kDirections; ++mu) {
    for (int n = 0; n < extents[mu]; ++n)
      terms_[mu].push_back(std::pow(2 * std::sin(std::numbers::pi * n / extents[mu]), 2));
  }
}

/// The transform along one direction, for which the data is first transposed so that each rank holds whole lines.
class Fft::Transposed {
 public:
  Transposed(const Geometry& geometry, int mu, const LineShares& shares, const MessageBuffer& parts,
             const MessageBuffer& lines)
      : shares_(shares),
        parts_(parts),
        lines_(geometry.is_partitioned(mu) ? lines : parts),
        plan_({1, {geometry.extents[mu]}, shares.lines_per_rank, shares.precision}, lines_.on_device()) {
    MPI_Comm_split(geometry.ranks, geometry.neighbour(step(mu, -geometry.rank_coordinate[mu])),
                   geometry.rank_coordinate[mu], &row_);
  }
  ~Transposed() { MPI_Comm_free(&row_); }
  Transposed(const Transposed&) = delete;
  Transposed& operator=(const Transposed&) = delete;

  void run(const Buffer& data, FftSign sign) const {
    deal_lines(shares_, data.data(), parts_.on_device());
    trade(parts_, lines_);
    plan_.run(sign);
    trade(lines_, parts_);
    collect_lines(shares_, parts_.on_device(), data.data());
  }

 private:
  void trade(const MessageBuffer& from, const MessageBuffer& to) const {
    if (&from == &to) return;
    const int count = mpi_count(std::size_t{shares_.length} * shares_.lines_per_rank);
    from.copy_to_host();
    MPI_Alltoall(from.on_host(), count, mpi_complex(shares_.precision), to.on_host(), count,
                 mpi_complex(shares_.precision), row_);
    to.copy_to_device();
  }

  LineShares shares_;
  const MessageBuffer& parts_;
  const MessageBuffer& lines_;
  FftPlan plan_;
  MPI_Comm row_{};
};

Fft::Fft(const FieldShape& shape, int directions)
    : lattice_(*shape.lattice),
      components_(shape.type.components()),
      directions_(directions),
      precision_(shape.precision),
      data_(complex_bytes(precision_) * lattice_.local_volume() * components_) {
  const Geometry& geometry = lattice_.geometry();
  const auto plan_in_place = [&](int first, int end) {
    const std::vector<int> slowest_first(geometry.local.rend() - end, geometry.local.rend() - first);
    const std::size_t outer = std::size_t{lattice_.local_volume()} * components_ / sites_below(end, geometry.local);
    in_place_.push_back(std::make_unique<FftPlan>(
        FftShape{outer, slowest_first, sites_below(first, geometry.local), precision_}, data_.data()));
  };

  // cuFFT takes up to three adjacent directions at once, and a middle direction only by many small calls.
  int leading = 0;
  while (leading < kTime && !geometry.is_partitioned(leading)) ++leading;
  if (leading > 0) plan_in_place(0, leading);
  if (directions == kDirections && !geometry.is_partitioned(kTime)) plan_in_place(kTime, kDirections);

  const int end = geometry.is_partitioned(kTime) ? directions : kTime;
  std::size_t numbers = 0;
  for (int mu = leading; mu < end; ++mu)
    numbers = std::max(numbers, shares_along(mu, lattice_, components_, precision_).numbers());
  parts_ = MessageBuffer(numbers * complex_bytes(precision_));
  lines_ = MessageBuffer(numbers * complex_bytes(precision_));
  for (int mu = leading; mu < end; ++mu) {
    transposed_.push_back(std::make_unique<Transposed>(
        geometry, mu, shares_along(mu, lattice_, components_, precision_), parts_, lines_));
  }
}

Fft::~Fft() = default;

void Fft::transform(Field& field, FftSign sign) {
  load(field);
  run(sign);
  store(field);
}

Buffer Fft::tabulate(const std::function<double(const Coordinate&)>& weight) const {
  const Geometry& geometry = lattice_.geometry();
  const auto transformed_sites = static_cast<double>(sites_below(directions_, geometry.extents));
  std::vector<double> weights(lattice_.local_volume());
  const std::size_t row_length = geometry.local[0];
#pragma omp parallel for schedule(static)
  for (std::size_t row = 0; row < weights.size(); row += row_length) {
    const Coordinate first = geometry.global(coordinate_of(row, geometry.local));
    for (int x = 0; x < geometry.local[0]; ++x) weights[row + x] = weight(step(0, x, first)) / transformed_sites;
  }
  return Buffer::holding(weights);
}

void Fft::filter(Field& out, const Field& in, const Buffer& weights) {
  load(in);
  run(FftSign::forward);
  weigh_modes(data_.data(), precision_, weights.as<double>(), lattice_.local_volume(), components_);
  run(FftSign::backward);
  store(out);
}

FlatSites Fft::flat() const { return {data_.data(), precision_, 1, lattice_.local_volume()}; }
void Fft::load(const Field& field) { copy_sites_out(field, field.tables().slots(), lattice_.local_volume(), flat()); }
void Fft::store(Field& field) const { copy_sites_in(flat(), field.tables().slots(), lattice_.local_volume(), field); }

void Fft::run(FftSign sign) {
  for (const auto& plan : in_place_) plan->run(sign);
  for (const auto& direction : transposed_) direction->run(data_, sign);
}

}  // namespace quarry
