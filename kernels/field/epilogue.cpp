#include "kernels/field/epilogue.h"

namespace quarry {
namespace {

/// out = factor first + the epilogue's two vectors
void add_vectors(Field& out, const Scalars& factor, const Field& first, const Epilogue& epilogue) {
  const Field* second = epilogue.second(out);
  const Scalars kept = (second == &out ? epilogue.second_scale() : 0) + (epilogue.x == &out ? epilogue.x_scale : 0);
  axpby(out, factor, first, kept, epilogue.active);
  if (epilogue.x != nullptr && epilogue.x != &out) axpby(out, epilogue.x_scale, *epilogue.x, 1, epilogue.active);
  if (second != nullptr && second != &out) axpby(out, epilogue.second_scale(), *second, 1, epilogue.active);
}

}  // namespace

void apply_epilogue(Field& out, const Field& product, const Epilogue& epilogue) {
  add_vectors(out, epilogue.scale, product, epilogue);
  if (epilogue.norms != nullptr) add_real_dot(*epilogue.norms, out, out, epilogue.active);
}

Epilogue shift_epilogue(Field& out, const Field& in, Epilogue epilogue, const Scalars& shift, const Scalars& factor) {
  if (epilogue.x != &in) {
    if (epilogue.x != nullptr && epilogue.second(out) != nullptr) {
      add_vectors(out, 0, in, epilogue);
      epilogue.out_scale = 1;
      epilogue.y = nullptr;
    } else if (epilogue.x != nullptr) {
      epilogue.y = epilogue.x;
      epilogue.y_scale = epilogue.x_scale;
    }
    epilogue.x = &in;
    epilogue.x_scale = 0;
  }
  epilogue.x_scale = epilogue.x_scale + epilogue.scale * shift;
  return epilogue.scaled_by(factor);
}

}  // namespace quarry
