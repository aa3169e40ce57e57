#include "common/rpc/weighted_sum.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace quarry {
namespace {

TEST(WeightedSum, FollowsItsFormulaAtEveryLengthAndOffset) {
  std::mt19937_64 random(1);
  std::vector<std::byte> bytes;
  for (std::uint64_t first_word = 0; bytes.size() < 100; first_word += 1234567) {
    std::vector<std::uint64_t> words(bytes.size() / 8 + 1);
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(words)).begin());
    std::uint64_t expected = 0;
    for (std::uint64_t i = first_word; const std::uint64_t word : words)
      expected += (word ^ word >> 32) * (2 * i++ + 1);
    EXPECT_EQ(weighted_sum(8 * first_word, bytes), expected) << bytes.size();
    bytes.push_back(static_cast<std::byte>(random()));
  }
}

}  // namespace
}  // namespace quarry
