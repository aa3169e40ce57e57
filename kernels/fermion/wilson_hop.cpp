#include "kernels/fermion/wilson_hop.h"

#include "kernels/fermion/hop_view.h"
#include "kernels/fermion/mix_view.h"
#include "kernels/fermion/spin.h"

namespace quarry {
namespace {

/// One item is a pack, a source and a slice. The slice varies fastest, so memory gives a link once for all of them.
template <int N, Storage Kept, int Reals>
class WilsonKernel {
 public:
  using P = typename HopView<N, Kept>::P;
  using Spinor = ColourVector<kSpins * N, P>;

  WilsonKernel(Stencil& stencil, const Hop& links, Dagger dagger, Field& out, const Field& in, const Mix& mix)
      : links_(links),
        in_(stencil.read_all<Spinor>(in, links.offsets())),
        mix_(out, mix),
        slices_(in.components() / (kSpins * N)),
        forward_sign_(dagger == Dagger::yes ? 1 : -1) {}

  [[nodiscard]] constexpr unsigned depth() const { return mix_.sources.count * slices_; }

  SITE void operator()(unsigned pack, unsigned item) const {
    const Place place{pack, mix_.sources.at[item / slices_], item % slices_, item};
    Spinor sum{};
    if constexpr (N == 3 && Reals == kWholeLink && Kept != Storage::fixed16) {
      UNROLL for (int mu = 0; mu < kDirections; ++mu) add_direction(sum, place, mu);
    } else {
      ROLLED for (int mu = 0; mu < kDirections; ++mu) add_direction(sum, place, mu);
    }
    mix_.add_norm(place.source, mix_.store(sum, pack, place.source, place.slice));
  }

 private:
  struct Place {
    unsigned pack, source, slice, item;
  };

  /// Calls work(mu) with a constant, even where the loop over mu is rolled.
  template <class Work>
  SITE static void with_gamma(int mu, const Work& work) {
    if (mu == 0) return work(std::integral_constant<int, 0>{});
    if (mu == 1) return work(std::integral_constant<int, 1>{});
    if (mu == 2) return work(std::integral_constant<int, 2>{});
    work(std::integral_constant<int, 3>{});
  }

  SITE void add_direction(Spinor& sum, const Place& place, int mu) const {
    if (!kOnGpu && place.item == 0) links_.template prefetch_after<Reals>(place.pack, mu);
    links_.template with_links<Reals>(place.pack, mu, [&](const auto& forward, const auto& back) INLINED {
      add_projected<false>(sum, place, mu, forward);
      add_projected<true>(sum, place, mu, back);
    });
  }

  /// 1 ± gamma has rank two, so only the two upper spins are moved.
  template <bool Back>
  SITE void add_projected(Spinor& sum, const Place& place, int mu, const Matrix<N, P>& link) const {
    const Neighbour from = in_.find(place.pack, 2 * mu + Back);
    if constexpr (!kOnGpu) {
      const unsigned next = place.item + 1 < depth() ? place.item + 1 : 0;
      in_.prefetch(next == 0 ? in_.find(place.pack + 1, 2 * mu + Back) : from, mix_.sources.at[next / slices_],
                   next % slices_);
    }
    const Spinor& psi = in_.home_of(from).load(from.pack, place.source, place.slice);
    const P sign = splat<P>(Back ? -forward_sign_ : forward_sign_);
    UNROLL for (int row = 0; row < 2; ++row) {
      ColourVector<N, P> half;
      with_gamma(mu, [&](auto direction) INLINED {
        constexpr SpinMatrix kGamma = gamma_matrix(decltype(direction)::value);
        UNROLL for (int c = 0; c < N; ++c) {
          half.at[c] = fused(sign, times_i(kGamma.power[row], psi.at[kGamma.column[row] * N + c]), psi.at[row * N + c]);
        }
      });
      const ColourVector<N, P> moved = times<Back>(link, flipped<N>(half, from.flip));
      UNROLL for (int c = 0; c < N; ++c) sum.at[row * N + c] = sum.at[row * N + c] + moved.at[c];
      with_gamma(mu, [&](auto direction) INLINED {
        constexpr SpinMatrix kGamma = gamma_matrix(decltype(direction)::value);
        UNROLL for (int c = 0; c < N; ++c) {
          Complex<P>& lower = sum.at[kGamma.column[row] * N + c];
          lower = fused(sign, times_i(4 - kGamma.power[row], moved.at[c]), lower);
        }
      });
    }
  }

  template <bool Adjoint>
  SITE static ColourVector<N, P> times(const Matrix<N, P>& link, const ColourVector<N, P>& v) {
    const auto entry = [&](int i, int j) { return Adjoint ? conj(link(j, i)) : link(i, j); };
    ColourVector<N, P> product;
    UNROLL for (int i = 0; i < N; ++i) {
      product.at[i] = entry(i, 0) * v.at[0];
      UNROLL for (int j = 1; j < N; ++j) product.at[i] = fused(entry(i, j), v.at[j], product.at[i]);
    }
    return product;
  }

  HopView<N, Kept> links_;
  Shifted<Spinor> in_;
  MixView<kSpins * N, P> mix_;
  unsigned slices_;
  double forward_sign_;
};

template <int N, Storage Kept, int Reals>
void run_wilson_hop(const Hop& links, Dagger dagger, Field& out, const Field& in, const Mix& mix) {
  Stencil stencil(out.lattice(), out.sites());
  const WilsonKernel<N, Kept, Reals> kernel(stencil, links, dagger, out, in, mix);
  stencil.for_each_pack<(Kept == Storage::float64 ? 2 : 4) / (N > 3 ? 2 : 1)>(kernel.depth(), kernel);
}

}  // namespace

Hop wilson_links(const GaugeField& u, const Coordinate& boundary) {
  Hop links(u.colours(), Hop::Signs::plain, boundary);
  for (int mu = 0; mu < kDirections; ++mu) links.add_term(u[mu], mu, 1);
  links.declare_unitary(1);
  return links;
}

void apply_wilson_hop(const Hop& links, Dagger dagger, Field& out, const Field& in, const Mix& mix) {
  with_link_form(
      links, [&](auto n, auto storage, auto reals) { run_wilson_hop<n, storage, reals>(links, dagger, out, in, mix); });
}

}  // namespace quarry
