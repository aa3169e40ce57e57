#include <stdexcept>

#include "kernels/device/buffer.h"
#include "kernels/device/loop.h"

namespace quarry::device {
namespace {

struct SetToOne {
  int* number;

  SITE void operator()(unsigned /*index*/, unsigned /*item*/) const { *number = 1; }
};

}  // namespace

void run_trial_kernel() {
  int number = 0;
  const Buffer buffer = Buffer::holding(std::vector{number});
  for_each_index(1, 1, SetToOne{buffer.as<int>()});
  copy(&number, buffer.data(), sizeof number);
  if (number != 1) throw std::runtime_error("a kernel has left no result");
}

}  // namespace quarry::device
