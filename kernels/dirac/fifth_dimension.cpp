#include "kernels/dirac/fifth_view.h"
#include "kernels/gauge/colours.h"

namespace quarry {
namespace {

template <int N, class P>
void apply_fifth(const FifthOperator& op, Dagger dagger, Field& out, const Field& in, const Epilogue& epilogue) {
  const FifthView<N, P> fifth(op, dagger, out, epilogue, &in == &out);
  const auto x = view<ColourVector<N, P>>(in);
  for_each_pack(
      in.packs(), fifth.depth(), SITE_LAMBDA(unsigned pack, unsigned item) {
        // A spin's numbers are not adjacent, which a CPU's own prefetcher cannot follow.
        for (unsigned part = item % kSpins; !kOnGpu && part < x.components / N; part += kSpins) {
          x.prefetch(pack + 1, fifth.result().sources.at[item / kSpins], part);
        }
        fifth.apply(x, pack, item);
      });
}

}  // namespace

void FifthOperator::apply(Dagger dagger, Field& out, const Field& in, const Epilogue& epilogue) const {
  with_colours_and_pack<2, 4>(colours, in,
                              [&]<class P>(auto n, P) { apply_fifth<n, P>(*this, dagger, out, in, epilogue); });
}

}  // namespace quarry
