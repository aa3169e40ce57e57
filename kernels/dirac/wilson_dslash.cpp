#include "kernels/dirac/wilson_dslash.h"

#include "kernels/device/joined.h"
#include "kernels/device/last_block.h"
#include "kernels/dirac/dslash_links_view.h"
#include "kernels/dirac/fifth_view.h"
#include "kernels/dirac/half_spinors.h"

namespace quarry {
namespace {

/// An item is a pack, a source and, on a GPU, a slice. It varies fastest, so memory gives a link once for all slices.
/// With a fifth-dimensional operator, the last team to finish a source's slices then takes a spin each.
template <int N, Storage Kept, int Reals>
class WilsonKernel {
 public:
  using P = typename DslashLinksView<N, Kept>::P;
  using Spinor = ColourVector<kSpins * N, P>;

  WilsonKernel(Stencil& stencil, const DslashLinks& links, const FifthOperator* after, Dagger dagger, Field& out,
               const Field& in, const Epilogue& epilogue, const Buffer& counters)
      : forward_sign_(dagger == Dagger::yes ? 1 : -1),
        links_(links),
        in_(stencil.read_all<Spinor>(in, links.offsets(), halves_of(in, forward_sign_))),
        is_fused_(after != nullptr),
        slices_(in.components() / (kSpins * N)),
        epilogue_(out, is_fused_ ? Epilogue{.active = epilogue.active} : epilogue, is_fused_ && passes_through_out()),
        fifth_(is_fused_ ? *after : FifthOperator{}, dagger, out, epilogue, passes_through_out()),
        out_(view<ColourVector<N, P>>(out)),
        members_(!kOnGpu     ? 1
                 : is_fused_ ? (slices_ + kWarpsPerBlock - 1) / kWarpsPerBlock * kWarpsPerBlock
                             : slices_),
        last_block_(counters, members_ / kWarpsPerBlock) {}

  [[nodiscard]] unsigned depth() const { return epilogue_.sources.count * members_; }

  SITE void operator()(unsigned pack, unsigned item) const {
    static_assert(kWarpsPerBlock == kSpins);
    const unsigned nth_source = item / members_;
    const unsigned member = item % members_;
    const Place place{pack, nth_source, epilogue_.sources.at[nth_source], member, 1};
    if constexpr (kOnGpu) {
      do_slice(place);
    } else {
      do_all_slices(place);
    }
  }

 private:
  /// A CPU takes so many slices through each direction. Their sums stay in its first cache, and the loop over them is
  /// short and has no addresses to find.
  static constexpr unsigned kRun = kOnGpu ? 1 : 16;

  /// `count` slices, from `slice` on.
  struct Place {
    unsigned pack, nth_source, source, slice, count;
  };
  using HalfSpinor = ColourVector<2 * N, P>;
  struct JoinedVector {
    Joined<P> at[N];
  };

  static Extract halves_of(const Field& in, double forward_sign) {
    return {in.components() / 2,
            [&in, forward_sign](const StencilTable& shift, unsigned first, unsigned count, const FlatSites& to) {
              gather_half_spinors<P>(in, N, forward_sign, shift, first, count, to);
            }};
  }

  /// Whether the fifth dimension finds the hop's result in `out`, or else still in one run's sums.
  [[nodiscard]] constexpr bool passes_through_out() const { return kOnGpu || slices_ > kRun; }

  SITE void do_slice(const Place& place) const {
    if (place.slice < slices_) {
      Spinor sum;
      hop(&sum, place);
      store(&sum, place);
    }
    if (is_fused_ && last_block_.arrives((place.pack - out_.first_pack) * epilogue_.sources.count + place.nth_source)) {
      fifth_.apply(out_, place.pack, place.nth_source * kSpins + place.slice % kWarpsPerBlock);
    }
  }

  SITE void do_all_slices(Place place) const {
    alignas(sizeof(Joined<P>)) Spinor sums[kRun];
    ROLLED for (; place.slice < slices_; place.slice += kRun) {
      place.count = std::min(+kRun, slices_ - place.slice);
      hop(sums, place);
      if (!is_fused_ || passes_through_out()) store(sums, place);
    }
    if (!is_fused_) return;
    const auto hopped = passes_through_out() ? out_ : View<ColourVector<N, P>>::at(sums[0].at);
    ROLLED for (unsigned spin = 0; spin < kSpins; ++spin)
        fifth_.apply(hopped, place.pack, place.nth_source * kSpins + spin);
  }

  SITE void store(const Spinor* sums, const Place& place) const {
    ROLLED for (unsigned i = 0; i < place.count; ++i) {
      epilogue_.add_norm(place.source, epilogue_.store(sums[i], place.pack, place.source, place.slice + i));
    }
  }

  SITE void hop(Spinor* sums, const Place& place) const {
    ROLLED for (unsigned i = 0; i < place.count; ++i) { UNROLL for (Complex<P>& sum : sums[i].at) sum = Complex<P>{}; }
    if constexpr (N == 3 && Kept != Storage::fixed16 && (Reals == kWholeLink || (kOnGpu && Reals == kCayleyLink))) {
      UNROLL for (int mu = 0; mu < kDirections; ++mu) add_direction(sums, place, mu);
    } else {
      ROLLED for (int mu = 0; mu < kDirections; ++mu) add_direction(sums, place, mu);
    }
  }

  SITE View<HalfSpinor> halves_at(Neighbour neighbour) const {
    const View<Spinor> home = in_.home_of(neighbour);
    return {home.data, home.first_pack, home.depth, home.components >> neighbour.is_ghost};
  }

  /// What the run after this one reads at an offset.
  SITE View<Spinor> coming(const Place& place, Neighbour from, unsigned offset) const {
    const bool ends_source = place.slice + place.count == slices_;
    const bool ends_pack = ends_source && static_cast<int>(place.nth_source) + 1 == epilogue_.sources.count;
    if (ends_pack) from = in_.find(place.pack + 1, offset);
    const unsigned source = epilogue_.sources.at[ends_pack ? 0 : place.nth_source + ends_source];
    return View<Spinor>::at(
        halves_at(from).address(from.pack, source, ends_source ? 0 : (place.slice + kRun) * (2 - from.is_ghost)));
  }

  /// Calls work(mu) with a constant, even where the loop over mu is rolled.
  template <class Work>
  SITE static void with_gamma(int mu, const Work& work) {
    if (mu == 0) return work(std::integral_constant<int, 0>{});
    if (mu == 1) return work(std::integral_constant<int, 1>{});
    if (mu == 2) return work(std::integral_constant<int, 2>{});
    work(std::integral_constant<int, 3>{});
  }

  SITE void add_direction(Spinor* sums, const Place& place, int mu) const {
    if (!kOnGpu && place.nth_source + place.slice == 0) links_.template coming<Reals>(place.pack, mu).prefetch(0);
    links_.template with_links<Reals>(place.pack, mu, [&](const auto& forward, const auto& back) INLINED {
      add_neighbour<false>(sums, place, mu, forward);
      add_neighbour<true>(sums, place, mu, back);
    });
  }

  template <bool Back>
  SITE void add_neighbour(Spinor* sums, const Place& place, int mu, const Matrix<N, P>& link) const {
    const Neighbour from = in_.find(place.pack, 2 * mu + Back);
    // A ghost is projected already. It stands for both halves, the second with no weight, so there is no branch.
    const unsigned lower = 1 - from.is_ghost;
    const auto halves = View<HalfSpinor>::at(halves_at(from).address(from.pack, place.source, place.slice << lower));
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
    if (Out) return epilogue_.prefetch_out(place.pack, place.source, slice);
    epilogue_.prefetch_x(place.pack, place.source, slice);
    if (is_fused_) fifth_.result().template prefetch_x<kSpins>(place.pack, place.source, slice * kSpins);
  }

  struct Projection {
    int mu;
    P sign, weight;
    unsigned flip;
  };

  /// 1 ± gamma has rank two, so only the two upper spins are moved.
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
  /// Compressed links are for a single slice, which reads them once.
  DslashLinksView<N, Kept, Reals != kWholeLink> links_;
  Shifted<Spinor> in_;
  bool is_fused_;
  unsigned slices_;
  EpilogueView<kSpins * N, P> epilogue_;
  FifthView<N, P> fifth_;
  View<ColourVector<N, P>> out_;
  unsigned members_;
  LastBlock last_block_;
};

void run_wilson_dslash(const DslashLinks& links, const FifthOperator* after, Dagger dagger, Field& out, const Field& in,
                       const Epilogue& epilogue) {
  const Buffer counters = LastBlock::counters(after != nullptr ? std::size_t{out.packs().count} * out.rhs_count() : 0);
  with_link_form(links, [&](auto n, auto storage, auto reals) {
    Stencil stencil(out.lattice(), out.sites());
    const WilsonKernel<n, storage, reals> kernel(stencil, links, after, dagger, out, in,
                                                 epilogue.scaled_by(links.scales().unitary), counters);
    constexpr int kBlocks = (storage == Storage::float64 ? 2 : 4) / (n > 3 ? 2 : 1);
    stencil.for_each_pack<kBlocks>(kernel.depth(), kernel);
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
