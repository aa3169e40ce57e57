#include "kernels/fermion/fifth_view.h"
#include "kernels/gauge/colours.h"

namespace quarry {

void FifthOperator::apply(Dagger dagger, Field& out, const Field& in, const Mix& mix) const {
  with_colours_and_pack<2, 4>(colours, in, [&]<class P>(auto n, P) {
    const FifthView<n, P> kernel(*this, dagger, out, in, mix);
    for_each_pack(in.packs(), kernel.depth(), kernel);
  });
}

}  // namespace quarry
