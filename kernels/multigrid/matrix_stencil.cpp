// The tiles are in the order [slot][term][row][column].
#include "kernels/multigrid/matrix_stencil.h"

#include "kernels/field/stencil.h"
#include "kernels/multigrid/product_shape.h"

namespace quarry {
namespace {

/// One product for each site, with a segment for each term.
struct StencilProducts {
  static constexpr bool kIsAdjoint = false;
  static constexpr bool kSharesSegments = false;

  struct Task {
    const Tile* tiles;
    unsigned segments, slot;
  };

  SITE Task task(unsigned index) const {
    const unsigned slot = packs.visited(index / kLanes<Floats>) * kLanes<Floats> + index % kLanes<Floats>;
    return {first_tiles + std::size_t{slot} * tiles_in_site, terms, slot};
  }

  SITE const float* input(const Task& task, unsigned term, unsigned i) const {
    const Neighbour from = in.find(task.slot / kLanes<Floats>, first_term + term);
    return number_at(in.home_of(from), from.pack * kLanes<Floats> + (task.slot % kLanes<Floats> ^ from.flip), 0, i);
  }

  SITE void store(const Task& task, unsigned row, unsigned rhs, Number<float> sum) const {
    sum = {scale[rhs] * sum.re, scale[rhs] * sum.im};
    const auto add = [&](float factor, const View<Complex<Floats>>& field) INLINED {
      const Number<float> z = load_number(number_at(field, task.slot, rhs, row));
      sum = {sum.re + factor * z.re, sum.im + factor * z.im};
    };
    if (x.data != nullptr) add(x_scale[rhs], x);
    if (y.data != nullptr) add(y_scale[rhs], y);
    store_number(number_at(out, task.slot, rhs, row), sum);
  }

  const Tile* first_tiles;
  unsigned tiles_in_site, first_term, terms;
  Shifted<Complex<Floats>> in;
  View<Complex<Floats>> out, x, y;
  std::array<float, kMaxRhs> x_scale{}, y_scale{}, scale{};
  PackSet packs{};
};

/// On fewer sites than this, several warps share each site's terms.
constexpr double kSitesThatFillGpu = 2000;

struct SharedProducts : StencilProducts {
  static constexpr bool kSharesSegments = true;
};

void fill_term(Tile* tiles, unsigned tiles_in_site, const SiteMatrices& matrices) {
  const auto in = view<Complex<Floats>>(matrices.numbers);
  const unsigned size = matrices.rows;
  const unsigned side = size / kTileSide;
  for_each_pack(
      matrices.numbers.packs(), size * side, SITE_LAMBDA(unsigned pack, unsigned item) {
        const unsigned column = item / side;
        for (unsigned slot = pack * kLanes<Floats>; slot < (pack + 1) * kLanes<Floats>; ++slot) {
          Number<float> run[kTileSide];
          UNROLL for (unsigned i = 0; i < kTileSide; ++i) run[i] =
              load_number(number_at(in, slot, 0, item * kTileSide + i));
          Tile& tile = tiles[std::size_t{slot} * tiles_in_site + item % side * side + column / kTileSide];
          UNROLL for (unsigned i = 0; i < kTileSide; ++i) tile.set(i, column % kTileSide, run[i].re, run[i].im);
        }
      });
}

View<Complex<Floats>> view_if_any(const Field* field) {
  return field != nullptr ? view<Complex<Floats>>(*field) : View<Complex<Floats>>{};
}

unsigned tiles_in_matrix(int size) { return size * size / (kTileSide * kTileSide); }

}  // namespace

MatrixStencil::MatrixStencil(const Lattice& lattice, int size, std::vector<Coordinate> offsets)
    : size_(size),
      offsets_(std::move(offsets)),
      tiles_(sizeof(Tile) * lattice.local_volume() * offsets_.size() * tiles_in_matrix(size)) {}

MatrixStencil::MatrixStencil(const SiteMatrices& matrices)
    : MatrixStencil(matrices.lattice(), matrices.rows, {Coordinate{}}) {
  set(0, matrices);
}

void MatrixStencil::set(int term, const SiteMatrices& matrices) {
  fill_term(tiles_.as<Tile>() + term * tiles_in_matrix(size_), offsets_.size() * tiles_in_matrix(size_), matrices);
}

void MatrixStencil::apply(Field& out, const Field& in, const Epilogue& epilogue, std::optional<int> only_term) const {
  const auto terms = static_cast<unsigned>(offsets_.size());
  const unsigned first_term = only_term.value_or(0);
  const unsigned side = size_ / kTileSide;
  Stencil stencil(out);
  StencilProducts products{tiles_.as<Tile>() + first_term * side * side,
                           terms * side * side,
                           first_term,
                           only_term ? 1 : terms,
                           stencil.read_all<Complex<Floats>>(in, offsets_),
                           view<Complex<Floats>>(out),
                           view_if_any(epilogue.x),
                           view_if_any(epilogue.second(out))};
  std::copy_n(epilogue.second_scale().at.begin(), kMaxRhs, products.y_scale.begin());
  std::copy_n(epilogue.x_scale.at.begin(), kMaxRhs, products.x_scale.begin());
  std::copy_n(epilogue.scale.at.begin(), kMaxRhs, products.scale.begin());
  const ProductShape shape = acting_on(in, epilogue.active,
                                       {.row_tiles = side,
                                        .depth_tiles = side,
                                        .row_stride = side,
                                        .depth_stride = 1,
                                        .segment_stride = side * side,
                                        .input_stride = kTileSide});
  stencil.run([&](const PackSet& packs) {
    products.packs = packs;
    const unsigned count = packs.visited_count() * kLanes<Floats>;
    if constexpr (kOnGpu) {
      // The order of the sums differs, so the choice goes by the global lattice.
      if (out.lattice().volume() < kSitesThatFillGpu) return for_each_product(count, shape, SharedProducts{products});
    }
    for_each_product(count, shape, products);
  });
  if (epilogue.norms != nullptr) add_real_dot(*epilogue.norms, out, out, epilogue.active);
}

}  // namespace quarry
