// The Wilson Dslash. Each output site x sums eight terms, one from each nearest neighbour. In one direction mu:
//
//                   U_mu(x - mu)†                  U_mu(x)
//   psi(x - mu)  ------------------>  out(x)  <------------------  psi(x + mu)
//                   1 + gamma_mu                 1 - gamma_mu
//
// The adjoint Dslash swaps the two signs. Both links are stored at x (dslash_links.h), so only spinors have halos.
//
// A worked example: the neighbour in +x. With the gamma_x of spin.h, and psi_s the colour vector of spin s,
//
//             [  0   0   0   i ]                          [ psi_0 - i psi_3 ]   [   h_0 ]
//   gamma_x = [  0   0   i   0 ]      (1 - gamma_x) psi = [ psi_1 - i psi_2 ] = [   h_1 ]
//             [  0  -i   0   0 ]                          [ psi_2 + i psi_1 ]   [ i h_1 ]
//             [ -i   0   0   0 ]                          [ psi_3 + i psi_0 ]   [ i h_0 ]
//
// The lower two spins are multiples of the upper two, so add_projected() needs two products with the link, not four:
//
//   1. project       h_0 = psi_0 - i psi_3    h_1 = psi_1 - i psi_2
//   2. multiply      w_0 = U h_0              w_1 = U h_1
//   3. reconstruct   out_0 += w_0             out_1 += w_1             out_2 += i w_1    out_3 += i w_0
//
// On a CPU the lane flip of comm/layout.h comes between steps 1 and 2, where there are only two spins to flip. For a
// neighbour on another rank, the sender does step 1 (half_spinors.h), which halves the messages.
//
// How the work is divided. Four-dimensional fermions have one slice, and domain walls ls of them.
//
//   CPU  One call handles one pack and one right-hand side, with all its slices. It takes a run of up to 16 slices
//        through one neighbour after another, so that a link is loaded once for the whole run.
//   GPU  One thread handles one site, right-hand side and slice, and a warp has 32 sites. Consecutive warps take the
//        slices of the same sites, so that a link comes from memory once, and then from the cache.
//
// The fused fifth dimension. A FifthOperator needs all slices of a site, but treats each spin separately, so it can
// follow the Dslash in the same kernel, while the slices are still in the cache.
//
//   CPU  With up to 16 slices it reads the sums directly, and the bare Dslash is never stored. With more, the sums
//        pass through `out`.
//   GPU  The sums always pass through `out`. A thread block has four warps, and so four slices. The last block to
//        finish its sites' slices applies the operator, with one spin in each warp (device/last_block.h).

#include "kernels/dirac/wilson_dslash.h"

#include "kernels/device/joined.h"
#include "kernels/device/last_block.h"
#include "kernels/dirac/dslash_links_view.h"
#include "kernels/dirac/fifth_view.h"
#include "kernels/dirac/half_spinors.h"

namespace quarry {
namespace {

/// The kernel that the top of this file describes. `after` is the fused operator of the fifth dimension, or null.
template <int N, LinkStorage Storage, int Reals>
class WilsonKernel {
 public:
  using P = typename DslashLinksView<N, Storage>::P;
  using Spinor = ColourVector<kSpins * N, P>;

  WilsonKernel(Stencil& stencil, const DslashLinks& links, const FifthOperator* after, Dagger dagger, Field& out,
               const Field& in, const Epilogue& epilogue, const Buffer& counters)
      : forward_sign_(dagger == Dagger::yes ? 1 : -1),
        links_(links),
        in_(stencil.read_all<Spinor>(in, links.offsets(), half_spinors_of<N, P>(in, forward_sign_))),
        is_fused_(after != nullptr),
        slices_(in.type().slices()),
        epilogue_(out, is_fused_ ? Epilogue{.active = epilogue.active} : epilogue, is_fused_ && passes_through_out()),
        fifth_(is_fused_ ? *after : FifthOperator{}, dagger, out, epilogue, passes_through_out()),
        out_(view<ColourVector<N, P>>(out)),
        first_pack_(out.packs().first),
        items_per_rhs_(!kOnGpu     ? 1
                       : is_fused_ ? (slices_ + kWarpsPerBlock - 1) / kWarpsPerBlock * kWarpsPerBlock
                                   : slices_),
        last_block_(counters, items_per_rhs_ / kWarpsPerBlock) {}

  [[nodiscard]] unsigned items() const { return epilogue_.rhs_list.count * items_per_rhs_; }

  SITE void operator()(unsigned pack, unsigned item) const {
    static_assert(kWarpsPerBlock == kSpins);
    const unsigned nth_rhs = item / items_per_rhs_;
    const unsigned slice = item % items_per_rhs_;
    const Place place{pack, nth_rhs, epilogue_.rhs_list.at[nth_rhs], slice, 1};
    if constexpr (kOnGpu) {
      do_slice(place);
    } else {
      do_all_slices(place);
    }
  }

 private:
  /// A CPU takes a run of up to this many slices through each direction. Their sums stay in L1, and the loop over them
  /// is short and needs no table look-ups.
  static constexpr unsigned kRun = kOnGpu ? 1 : 16;

  /// The work in hand: `count` slices, starting at `slice`, of one pack and right-hand side.
  struct Place {
    unsigned pack, nth_rhs, rhs, slice, count;
  };
  using HalfSpinor = ColourVector<2 * N, P>;
  struct JoinedVector {
    Joined<P> at[N];
  };

  /// Whether the fused operator reads the result of the Dslash from `out`. Otherwise it reads the sums of a single run,
  /// which were never stored.
  [[nodiscard]] constexpr bool passes_through_out() const { return kOnGpu || slices_ > kRun; }

  SITE void do_slice(const Place& place) const {
    if (place.slice < slices_) {
      Spinor sum;
      sum_neighbours(&sum, place);
      store(&sum, place);
    }
    if (is_fused_ && last_block_.arrives((place.pack - first_pack_) * epilogue_.rhs_list.count + place.nth_rhs)) {
      fifth_.apply(out_, place.pack, place.nth_rhs * kSpins + place.slice % kWarpsPerBlock);
    }
  }

  SITE void do_all_slices(Place place) const {
    alignas(sizeof(Joined<P>)) Spinor sums[kRun];
    ROLLED for (; place.slice < slices_; place.slice += kRun) {
      place.count = std::min(+kRun, slices_ - place.slice);
      sum_neighbours(sums, place);
      if (!is_fused_ || passes_through_out()) store(sums, place);
    }
    if (!is_fused_) return;
    const auto dslash_result = passes_through_out() ? out_ : View<ColourVector<N, P>>::at(sums[0].at);
    ROLLED for (unsigned spin = 0; spin < kSpins; ++spin)
        fifth_.apply(dslash_result, place.pack, place.nth_rhs * kSpins + spin);
  }

  SITE void store(const Spinor* sums, const Place& place) const {
    ROLLED for (unsigned i = 0; i < place.count; ++i) {
      epilogue_.add_norm(place.rhs, epilogue_.store(sums[i], place.pack, place.rhs, place.slice + i));
    }
  }

  SITE void sum_neighbours(Spinor* sums, const Place& place) const {
    ROLLED for (unsigned i = 0; i < place.count; ++i) { UNROLL for (Complex<P>& sum : sums[i].at) sum = Complex<P>{}; }
    if constexpr (N == 3 && Storage != LinkStorage::fixed16 &&
                  (Reals == kWholeLink || (kOnGpu && Reals == kCayleyLink))) {
      UNROLL for (int mu = 0; mu < kDirections; ++mu) add_direction(sums, place, mu);
    } else {
      ROLLED for (int mu = 0; mu < kDirections; ++mu) add_direction(sums, place, mu);
    }
  }

  SITE View<HalfSpinor> halves_at(Neighbour neighbour) const {
    const View<Spinor> home = in_.home_of(neighbour);
    return {home.data, home.first_pack, home.rhs_count, home.components >> neighbour.is_ghost};
  }

  /// Returns a view of what the next run will read at an offset, for a CPU to prefetch.
  SITE View<Spinor> coming(const Place& place, Neighbour from, unsigned offset) const {
    const bool ends_rhs = place.slice + place.count == slices_;
    const bool ends_pack = ends_rhs && static_cast<int>(place.nth_rhs) + 1 == epilogue_.rhs_list.count;
    if (ends_pack) from = in_.find(place.pack + 1, offset);
    const unsigned rhs = epilogue_.rhs_list.at[ends_pack ? 0 : place.nth_rhs + ends_rhs];
    return View<Spinor>::at(
        halves_at(from).address(from.pack, rhs, ends_rhs ? 0 : (place.slice + kRun) * (2 - from.is_ghost)));
  }

  /// Calls work(mu) with mu as a compile-time constant, even where the loop over mu is not unrolled.
  template <class Work>
  SITE static void with_gamma(int mu, const Work& work) {
    if (mu == 0) return work(std::integral_constant<int, 0>{});
    if (mu == 1) return work(std::integral_constant<int, 1>{});
    if (mu == 2) return work(std::integral_constant<int, 2>{});
    work(std::integral_constant<int, 3>{});
  }

  SITE void add_direction(Spinor* sums, const Place& place, int mu) const {
    if (!kOnGpu && place.nth_rhs + place.slice == 0) links_.template coming<Reals>(place.pack, mu).prefetch(0);
    links_.template with_links<Reals>(place.pack, mu, [&](const auto& forward, const auto& back) INLINED {
      add_neighbour<false>(sums, place, mu, forward);
      add_neighbour<true>(sums, place, mu, back);
    });
  }

  template <bool Back>
  SITE void add_neighbour(Spinor* sums, const Place& place, int mu, const Matrix<N, P>& link) const {
    const Neighbour from = in_.find(place.pack, 2 * mu + Back);
    // A ghost is already projected. It is passed as both the upper and the lower half, the lower with weight 0, which
    // avoids a branch.
    const unsigned lower = 1 - from.is_ghost;
    const auto halves = View<HalfSpinor>::at(halves_at(from).address(from.pack, place.rhs, place.slice << lower));
    const P sign = splat<P>(Back ? -forward_sign_ : forward_sign_);
    const P weight = lower != 0 ? sign : P{};
    View<Spinor> next{};
    if constexpr (!kOnGpu) next = coming(place, from, 2 * mu + Back);
    ROLLED for (unsigned i = 0; i < place.count; ++i) {
      next.prefetch(0, 0, i);
      if constexpr (!kOnGpu) {
        if (mu == 1) prefetch_operand<Back>(place, place.slice + i);
      }
      add_projected<Back>(sums[i], halves.load(0, 0, i << lower), halves.load(0, 0, (i << lower) + lower),
                          {mu, sign, weight, from.flip}, link);
    }
  }

  template <bool Out>
  SITE void prefetch_operand(const Place& place, unsigned slice) const {
    if (Out) return epilogue_.prefetch_out(place.pack, place.rhs, slice);
    epilogue_.prefetch_x(place.pack, place.rhs, slice);
    if (is_fused_) fifth_.result().template prefetch_x<kSpins>(place.pack, place.rhs, slice * kSpins);
  }

  struct Projection {
    int mu;
    P sign, weight;
    unsigned flip;
  };

  /// Adds one neighbour's term: it projects to two spins, multiplies them by the link, and reconstructs all four.
  template <bool Back>
  SITE static void add_projected(Spinor& sum, const HalfSpinor& upper, const HalfSpinor& lower,
                                 const Projection& projection, const Matrix<N, P>& link) {
    UNROLL for (int row = 0; row < 2; ++row) {
      JoinedVector half;
      with_gamma(projection.mu, [&](auto direction) INLINED {
        constexpr SpinMatrix kGamma = gamma_matrix(decltype(direction)::value);
        UNROLL for (int c = 0; c < N; ++c) {
          half.at[c] = fused_times_i(projection.weight, kGamma.power[row],
                                     joined(lower.at[(kGamma.column[row] - 2) * N + c]), joined(upper.at[row * N + c]));
        }
      });
      if (projection.flip != 0) {
        UNROLL for (Joined<P>& colour : half.at) colour = flip_lanes(colour, projection.flip);
      }
      const JoinedVector moved = times<Back>(link, half);
      UNROLL for (int c = 0; c < N; ++c) joined(sum.at[row * N + c]) = joined(sum.at[row * N + c]) + moved.at[c];
      with_gamma(projection.mu, [&](auto direction) INLINED {
        constexpr SpinMatrix kGamma = gamma_matrix(decltype(direction)::value);
        UNROLL for (int c = 0; c < N; ++c) {
          Joined<P>& partner = joined(sum.at[kGamma.column[row] * N + c]);
          partner = fused_times_i(projection.sign, 4 - kGamma.power[row], moved.at[c], partner);
        }
      });
    }
  }

  template <bool Adjoint>
  SITE static JoinedVector times(const Matrix<N, P>& link, const JoinedVector& v) {
    const auto entry = [&](int i, int j) { return Adjoint ? conj(link(j, i)) : link(i, j); };
    JoinedVector product;
    UNROLL for (int i = 0; i < N; ++i) {
      product.at[i] = entry(i, 0) * v.at[0];
      UNROLL for (int j = 1; j < N; ++j) product.at[i] = fused(entry(i, j), v.at[j], product.at[i]);
    }
    return product;
  }

  double forward_sign_;
  /// Compressed links are meant for a single slice, which reads each link only once, so a GPU need not cache them.
  DslashLinksView<N, Storage, Reals != kWholeLink> links_;
  Shifted<Spinor> in_;
  bool is_fused_;
  unsigned slices_;
  EpilogueView<kSpins * N, P> epilogue_;
  FifthView<N, P> fifth_;
  View<ColourVector<N, P>> out_;
  unsigned first_pack_;
  unsigned items_per_rhs_;
  LastBlock last_block_;
};

void run_wilson_dslash(const DslashLinks& links, const FifthOperator* after, Dagger dagger, Field& out, const Field& in,
                       const Epilogue& epilogue) {
  const Buffer counters = LastBlock::counters(after != nullptr ? std::size_t{out.packs().count} * out.rhs_count() : 0);
  with_link_format<kCayleyLink>(links, [&](auto n, auto storage, auto reals) {
    Stencil stencil(out);
    const WilsonKernel<n, storage, reals> kernel(stencil, links, after, dagger, out, in,
                                                 epilogue.scaled_by(links.scales().unitary), counters);
    constexpr int kBlocks = (storage == LinkStorage::float64 ? 2 : 4) / (n > 3 ? 2 : 1);
    stencil.for_each_pack<kBlocks>(kernel.items(), kernel);
  });
}

}  // namespace

DslashLinks wilson_links(const GaugeField& u, const Coordinate& boundary) {
  DslashLinks links(u.lattice(), u.colours(), kDirections, DslashLinks::Signs::plain, boundary);
  for (int mu = 0; mu < kDirections; ++mu) links.add_term(u[mu], mu, 1);
  links.declare_unitary(1);
  return links;
}

void wilson_dslash(const DslashLinks& links, Dagger dagger, Field& out, const Field& in, const Epilogue& epilogue) {
  run_wilson_dslash(links, nullptr, dagger, out, in, epilogue);
}

void wilson_dslash(const DslashLinks& links, const FifthOperator& after, Dagger dagger, Field& out, const Field& in,
                   const Epilogue& epilogue) {
  run_wilson_dslash(links, &after, dagger, out, in, epilogue);
}

}  // namespace quarry
