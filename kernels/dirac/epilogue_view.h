// The view through which a kernel applies an Epilogue as it stores its result.
#pragma once

#include "kernels/field/epilogue.h"
#include "kernels/field/kernel.h"
#include "kernels/gauge/matrix.h"

namespace quarry {

/// The kernel stores each site in parts of K complex numbers.
template <int K, class P>
class EpilogueView {
 public:
  using Vector = ColourVector<K, P>;

  /// `rereads` says that the kernel itself reads `out`.
  EpilogueView(Field& out, const Epilogue& epilogue, bool rereads = false)
      : rhs_list(epilogue.active, out.rhs_count()),
        out_(view<Vector>(out)),
        x_(epilogue.x != nullptr ? view<Vector>(*epilogue.x) : View<Vector>{}),
        norms_(epilogue.norms != nullptr ? view(*epilogue.norms) : SumsView{}),
        out_scale_(epilogue.out_scale),
        x_scale_(epilogue.x_scale),
        scale_(epilogue.scale),
        streams_(!rereads && epilogue.out_scale == 0 && epilogue.x != &out && device::outgrows_caches(out.bytes())) {}

  /// The values of Epilogue::x and of `out` that a GPU loads in advance. A CPU reads them as it stores.
  struct Operands {
    Vector x, old;
  };

  /// Applies the epilogue to `product`, stores the result, and returns its squared norm.
  SITE P store(const Vector& product, unsigned pack, unsigned s, unsigned part = 0) const {
    Operands operands;
    load(operands, pack, s, part);
    return store(product, operands, pack, s, part);
  }

  /// A GPU never moves a load ahead of a store, so a kernel that stores several parts should first load the operands of
  /// all of them. If `Old` is false here and in store(), `out` is read only in store(), which saves registers.
  template <bool Old = true>
  SITE void load(Operands& operands, unsigned pack, unsigned s, unsigned part = 0) const {
    if constexpr (kOnGpu) {
      operands = {};
      if (x_.data != nullptr) operands.x = x_.load(pack, s, part);
      if (Old && out_scale_ != 0) operands.old = out_.load(pack, s, part);
    }
  }

  /// `product` is passed by reference, because g++ would copy a whole spinor with a slow string instruction.
  template <bool Old = true>
  SITE P store(const Vector& product, const Operands& operands, unsigned pack, unsigned s, unsigned part = 0) const {
    Vector sum;
    UNROLL for (int c = 0; c < K; ++c) sum.at[c] = splat<P>(scale_.at[s]) * product.at[c];
    const auto add = [&](double factor, const Vector& v) {
      UNROLL for (int c = 0; c < K; ++c) sum.at[c] = fused(splat<P>(factor), v.at[c], sum.at[c]);
    };
    if (x_.data != nullptr) add(x_scale_.at[s], kOnGpu ? operands.x : x_.load(pack, s, part));
    if (out_scale_ != 0) add(out_scale_, kOnGpu && Old ? operands.old : out_.load(pack, s, part));
    if constexpr (kOnGpu) {
      out_.store(sum, pack, s, part);
    } else {
      streams_ ? out_.stream(sum, pack, s, part) : out_.store(sum, pack, s, part);
    }
    P norm{};
    UNROLL for (int c = 0; c < K; ++c) norm = add_real_dot(norm, sum.at[c], sum.at[c]);
    return norm;
  }

  template <int Parts = 1>
  SITE void prefetch_x(unsigned pack, unsigned s, unsigned part) const {
    if (x_.data != nullptr) x_.template prefetch<Parts * K>(pack, s, part);
  }
  template <int Parts = 1>
  SITE void prefetch_out(unsigned pack, unsigned s, unsigned part) const {
    if (!streams_) out_.template prefetch<Parts * K>(pack, s, part);
  }

  SITE void add_norm(unsigned s, P norm) const {
    if (norms_.accumulators != nullptr) norms_.add(s, norm);
  }

  RhsList rhs_list;

 private:
  View<Vector> out_, x_;
  SumsView norms_;
  double out_scale_;
  Scalars x_scale_, scale_;
  bool streams_;
};

}  // namespace quarry
