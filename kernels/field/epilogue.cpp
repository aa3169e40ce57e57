#include "kernels/field/epilogue.h"

namespace quarry {

void apply_epilogue(Field& out, const Field& product, const Epilogue& epilogue) {
  const bool x_is_out = epilogue.x == &out;
  axpby(out, epilogue.scale, product, epilogue.out_scale + (x_is_out ? epilogue.x_scale : 0), epilogue.active);
  if (epilogue.x != nullptr && !x_is_out) axpby(out, epilogue.x_scale, *epilogue.x, 1, epilogue.active);
  if (epilogue.norms != nullptr) add_real_dot(*epilogue.norms, out, out, epilogue.active);
}

Epilogue shift_epilogue(Field& out, const Field& in, Epilogue epilogue, const Scalars& shift, const Scalars& factor) {
  if (epilogue.x != &in) {
    if (epilogue.x != nullptr) {
      axpby(out, epilogue.x_scale, *epilogue.x, epilogue.out_scale, epilogue.active);
      epilogue.out_scale = 1;
    }
    epilogue.x = &in;
    epilogue.x_scale = 0;
  }
  epilogue.x_scale = epilogue.x_scale + epilogue.scale * shift;
  return epilogue.scaled_by(factor);
}

}  // namespace quarry
