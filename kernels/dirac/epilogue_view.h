// The view through which a kernel applies an Epilogue as it stores its result.
#pragma once

#include "kernels/device/fixed16.h"
#include "kernels/field/epilogue.h"
#include "kernels/field/kernel.h"
#include "kernels/gauge/matrix.h"

namespace quarry {

/// The kernel stores each site in one or more parts, each a ComplexArray or its form in 16 bits.
template <class Part>
class EpilogueView {
 public:
  using P = typename Part::Pack;
  using Vector = typename Part::Values;

  /// `rereads` says that the kernel itself reads `out`.
  EpilogueView(Field& out, const Epilogue& epilogue, bool rereads = false)
      : rhs_list(epilogue.active, out.rhs_count()),
        out_(view<Part>(out)),
        x_(epilogue.x != nullptr ? view<Part>(*epilogue.x) : View<Part>{}),
        y_(epilogue.second(out) != nullptr ? view<Part>(*epilogue.second(out)) : View<Part>{}),
        norms_(epilogue.norms != nullptr ? view(*epilogue.norms) : SumsView{}),
        y_scale_(epilogue.second_scale()),
        x_scale_(epilogue.x_scale),
        scale_(epilogue.scale),
        streams_(!rereads && epilogue.second(out) != &out && epilogue.x != &out &&
                 device::outgrows_caches(out.bytes())) {}

  /// The two added vectors, which a GPU loads in advance. A CPU reads them as it stores.
  struct Operands {
    Part x, y;
  };

  /// Applies the epilogue to `product`, stores the result, and returns its squared norm.
  SITE P store(const Vector& product, unsigned pack, unsigned s, unsigned part = 0) const {
    Operands operands;
    load(operands, pack, s, part);
    return store(product, operands, pack, s, part);
  }

  /// A GPU never moves a load ahead of a store, so a kernel that stores several parts should first load the operands of
  /// all of them.
  SITE void load(Operands& operands, unsigned pack, unsigned s, unsigned part = 0) const {
    if constexpr (kOnGpu) {
      operands = {};
      if (x_.data != nullptr) operands.x = x_.load(pack, s, part);
      if (y_.data != nullptr) operands.y = y_.load(pack, s, part);
    }
  }

  /// `product` is passed by reference, because g++ would copy a whole spinor with a slow string instruction.
  SITE P store(const Vector& product, const Operands& operands, unsigned pack, unsigned s, unsigned part = 0) const {
    Vector sum;
    UNROLL for (int c = 0; c < Vector::kCount; ++c) sum.at[c] = splat<P>(scale_.at[s]) * product.at[c];
    const auto add = [&](double factor, const Part& v) INLINED { add_multiple(sum, splat<P>(factor), decoded(v)); };
    if (x_.data != nullptr) add(x_scale_.at[s], kOnGpu ? operands.x : x_.load(pack, s, part));
    if (y_.data != nullptr) add(y_scale_.at[s], kOnGpu ? operands.y : y_.load(pack, s, part));
    if constexpr (kOnGpu || kIsFixed16<Part>) {
      out_.store(encoded<Part>(sum), pack, s, part);
    } else {
      streams_ ? out_.stream(sum, pack, s, part) : out_.store(sum, pack, s, part);
    }
    P norm{};
    UNROLL for (int c = 0; c < Vector::kCount; ++c) norm = add_real_dot(norm, sum.at[c], sum.at[c]);
    return norm;
  }

  SITE void prefetch_x(unsigned pack, unsigned s, unsigned part) const {
    if (x_.data != nullptr) x_.prefetch(pack, s, part);
  }
  SITE void prefetch_out(unsigned pack, unsigned s, unsigned part) const {
    if (!streams_) out_.prefetch(pack, s, part);
    if (y_.data != nullptr && y_.data != out_.data) y_.prefetch(pack, s, part);
  }

  SITE void add_norm(unsigned s, P norm) const {
    if (norms_.accumulators != nullptr) norms_.add(s, norm);
  }

  RhsList rhs_list;

 private:
  View<Part> out_, x_, y_;
  SumsView norms_;
  Scalars y_scale_, x_scale_, scale_;
  bool streams_;
};

}  // namespace quarry
