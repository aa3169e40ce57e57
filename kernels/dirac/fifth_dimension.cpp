#include "kernels/dirac/clover_view.h"
#include "kernels/dirac/epilogue_view.h"
#include "kernels/dirac/fifth_view.h"
#include "kernels/gauge/colours.h"

namespace quarry {
namespace {

template <int N, class P, bool In16Bits>
void apply_fifth(const FifthOperator& op, Dagger dagger, Field& out, const Field& in, const Epilogue& epilogue) {
  using Stored = StoredSpinor<N, P, In16Bits>;
  const int slices = in.type().slices();
  const FifthView<N, P> fifth(op, dagger, slices);
  const EpilogueView<Stored> result(out, epilogue, &in == &out);
  const auto x = view<Stored>(in);
  for_each_team<kIsDouble<P> ? 128 : 64, kSpins * N, P>(
      in.packs(), {static_cast<unsigned>(result.rhs_list.count), static_cast<unsigned>(slices), true},
      SITE_LAMBDA(const SiteTeam<kSpins * N, P>& team, unsigned nth_rhs) {
        const unsigned rhs = result.rhs_list.at[nth_rhs];
        ROLLED for (unsigned s = team.first; s < team.end; ++s) team.put(s, decoded(x.load(team.pack, rhs, s)));
        fifth.apply(team);
        ROLLED for (unsigned s = team.first; s < team.end; ++s) {
          if (team.is_real) result.add_norm(rhs, result.store(team.get(s), team.pack, rhs, s));
        }
      });
}

}  // namespace

void FifthOperator::apply(Dagger dagger, Field& out, const Field& in, const Epilogue& epilogue) const {
  with_quark_storage(in, [&]<class P>(auto n, P, auto in_16_bits) {
    apply_fifth<n, P, in_16_bits>(*this, dagger, out, in, epilogue);
  });
}

void scale_slices(Field& psi, double factor, double ratio) {
  const auto numbers = view<Complex<>>(psi);
  const unsigned slices = psi.type().slices();
  const unsigned spinor = psi.components() / slices;
  for_each_pack(
      psi.packs(), psi.rhs_count() * spinor, SITE_LAMBDA(unsigned pack, unsigned item) {
        const unsigned rhs = item / spinor;
        double scale = factor;
        for (unsigned c = item % spinor; c < numbers.components; c += spinor, scale *= ratio)
          numbers.store(splat(scale) * numbers.load(pack, rhs, c), pack, rhs, c);
      });
}

}  // namespace quarry
