#include "kernels/gauge/boundary_view.h"
#include "kernels/gauge/group.h"
#include "kernels/gauge/links_view.h"
#include "kernels/gauge/moves.h"
#include "kernels/gauge/sweep_kernels.h"

namespace quarry {
namespace {

/// (beta_adjoint / N^2) times the sum of |tr P|^2 over the plaquettes of a link.
template <int N, class P>
struct AdjointTerm {
  bool present;
  P coupling;
  const Matrix<N, P>* plaquettes;

  SITE P log_weight_change(const Subgroup& subgroup, const Quaternion<P>& r) const {
    P sum{};
    ROLLED for (int p = 0; p < kPlaquettesAtLink; ++p) {
      const Complex<P> change = subgroup.change_of_trace(r, plaquettes[p]);
      sum = add_real_dot(sum, change, fused(splat<P>(2), trace(plaquettes[p]), change));
    }
    return coupling * sum;
  }
};

/// Calls work(subgroup). A GPU can keep small matrices in registers only if the subgroup's rows are constants there.
template <int N, class Work>
SITE void with_constant_rows(const Subgroup& subgroup, const Work& work) {
  if constexpr (kOnGpu && N <= 4) {
    for_each_subgroup<N, true>(false, [&](const Subgroup& one) {
      if (one.index == subgroup.index) work(one);
    });
  } else {
    work(subgroup);
  }
}

/// Returns entry(row, column) of a site's first matrix. A large one is read as needed, since a GPU would spill a copy.
template <int N, class P>
SITE auto entries_of(const View<Matrix<N, P>>& field, unsigned pack, unsigned rhs) {
  if constexpr (kOnGpu && N <= 4) {
    return field.load(pack, rhs);
  } else {
    return [at = field.address(pack, rhs, 0)](int row, int column) { return at[(row * N + column) * kInterleaved]; };
  }
}

template <int N, class P>
void update_from_staples(GaugeField& u, int mu, const Pass& pass, const Field& staple_field, const SweepsView& sweeps,
                         const Sums* accepted) {
  const auto staples = view<Matrix<N, P>>(staple_field);
  const auto links = view<Matrix<N, P>>(u[mu]);
  const auto sites = view_sites(u[0]);
  const SumsView total = accepted != nullptr ? view(*accepted) : SumsView{};
  const bool special = u.group().is_special;
  const BoundaryView boundary(u[mu], u.is_open() && mu == kTime);
  const int plaquette_count = staple_field.components() / (N * N) - 1;
  for_each_pack(
      pass.packs.list != nullptr ? pass.packs : staple_field.packs(), staple_field.rhs_count(),
      SITE_LAMBDA(unsigned pack, unsigned chain) {
        Mask<P> active = lanes_in<P>(pass, pack);
        if (boundary.is_open()) active = active && !boundary.on_last_slice<P>(pack);
        if (!any(active)) return;
        // Each rotation is applied to the link and its plaquettes.
        Matrix<N, P> link = links.load(pack, chain);
        const auto around = entries_of(staples, pack, chain);
        Matrix<N, P> plaquettes[kPlaquettesAtLink];
        ROLLED for (int i = 0; i < plaquette_count; ++i) plaquettes[i] =
            link * adjoint(staples.load(pack, chain, 1 + i));

        const Sweep sweep = sweeps.of(chain);
        const AdjointTerm<N, P> term{plaquette_count > 0, splat<P>(sweep.action.beta_adjoint * (1.0 / (N * N))),
                                     plaquettes};
        LinkMoves<N, P> moves(sweep, special, sites.indices<P>(pack), mu);
        for_each_subgroup<N, false>(special, [&](const Subgroup& subgroup) {
          Quaternion<P> w{};
          with_constant_rows<N>(subgroup, [&](const Subgroup& one) { w = one.project_product(link, around); });
          const Quaternion<P> r = moves.choose(sweep.move, subgroup, w, term);
          with_constant_rows<N>(subgroup, [&](const Subgroup& one) { one.rotate(link, r); });
          ROLLED for (int i = 0; i < plaquette_count; ++i) subgroup.rotate(plaquettes[i], r);
        });
        if (sweep.move != Move::overrelaxation) reunitarise(link, special);
        links.store(kOnGpu ? link : select(active, link, links.load(pack, chain)), pack, chain);
        if (sweep.move == Move::metropolis) total.add(static_cast<int>(chain), active ? moves.accepted_hits : P{});
      });
}

}  // namespace

void update_links(GaugeField& u, int mu, const Pass& pass, const Field& staples, std::span<const Sweep> sweeps,
                  const Sums* accepted) {
  with_colours_and_pack(staples, [&]<class P>(auto n, P) {
    update_from_staples<n, P>(u, mu, pass, staples, SweepsView(sweeps), accepted);
  });
}

}  // namespace quarry
