#include "common/system/side_thread.h"

#include <gtest/gtest.h>

#include <string>

namespace quarry {
namespace {

TEST(SideThread, ThrowsOnceWhatItsWorkThrewAndGoesOn) {
  int runs = 0;
  {
    SideThread thread;
    thread.start([] { throw std::domain_error("broken"); });
    EXPECT_THROW(thread.start([&] { ++runs; }), std::domain_error);
    thread.start([&] { ++runs; });
  }
  EXPECT_EQ(runs, 1);
}

TEST(Conveyor, GivesEveryConsumerEveryPieceAsItWasGiven) {
  const auto into = [](std::string& text) {
    return [&text](std::uint64_t offset, std::span<const char> piece) { std::ranges::copy(piece, &text.at(offset)); };
  };
  std::string first(8, '.');
  std::string second = first;
  Conveyor<char> conveyor({into(first), into(second)});
  std::string piece = "ab";
  conveyor.give(4, piece);
  conveyor.give(piece = "cd");
  conveyor.give(0, piece = "ef");
  piece = "gh";
  conveyor.wait();
  EXPECT_EQ(first, "ef..abcd");
  EXPECT_EQ(second, first);

  std::vector<char> swapped{'i', 'j'};
  conveyor.give_by_swap(2, swapped);
  swapped.assign(2, 'k');
  conveyor.wait();
  EXPECT_EQ(first, "efijabcd");
  EXPECT_EQ(second, first);
}

}  // namespace
}  // namespace quarry
