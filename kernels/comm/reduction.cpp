#include "kernels/comm/reduction.h"

#include <algorithm>

#include "kernels/comm/geometry.h"
#include "kernels/comm/ranks.h"

namespace quarry {
namespace {

constexpr int kDigits = BinnedSum::kDigits;

/// A sum with each digit at a fixed place, so that ranks need not first agree on the highest. It holds terms from about
/// 1e-62 to 1e53, and so every sum of a usual solve.
struct FixedPlaces {
  static constexpr int kLowestTop = 34, kTops = 16;
  static constexpr int kLowestDigit = kLowestTop - (kDigits - 1);
  /// The ranks are counted by their top digit, in fields of so many bits. Two more fields count those below and above.
  static constexpr int kCountBits = 21, kCountsInWord = 3;
  static constexpr int kBelow = kTops, kAbove = kTops + 1;

  explicit FixedPlaces(const BinnedSum& sum) {
    if (sum.top == 0 && sum.digits == decltype(sum.digits){}) return;
    const int top = static_cast<int>(sum.top) - kLowestTop;
    const int field = top < 0 ? kBelow : top >= kTops ? kAbove : top;
    counts[field / kCountsInWord] = std::int64_t{1} << field % kCountsInWord * kCountBits;
    for (int k = 0; k < kDigits && field != kAbove && sum.top - k >= kLowestDigit; ++k) {
      digits[sum.top - k - kLowestDigit] = sum.digits[k];
    }
  }

  [[nodiscard]] bool has_ranks_at(int field) const {
    return (counts[field / kCountsInWord] >> field % kCountsInWord * kCountBits & ((1 << kCountBits) - 1)) != 0;
  }

  /// Returns false if the highest digit of all ranks lies outside the places.
  bool read(BinnedSum& sum) const {
    if (has_ranks_at(kAbove)) return false;
    for (int top = kTops - 1; top >= 0; --top) {
      if (!has_ranks_at(top)) continue;
      sum.top = kLowestTop + top;
      for (int k = 0; k < kDigits; ++k) sum.digits[k] = digits[sum.top - k - kLowestDigit];
      return true;
    }
    return !has_ranks_at(kBelow);
  }

  std::array<std::int64_t, kTops + kDigits - 1> digits{};
  std::array<std::int64_t, (kTops + 2) / kCountsInWord> counts{};
};

template <class T>
void reduce_as_integers(std::vector<T>& values, MPI_Op operation, MPI_Comm ranks) {
  const int words = mpi_count(values.size() * sizeof(T) / sizeof(std::int64_t));
  MPI_Allreduce(MPI_IN_PLACE, values.data(), words, MPI_INT64_T, operation, ranks);
}

bool add_in_one_round(std::vector<BinnedSum>& sums, MPI_Comm ranks) {
  std::vector<FixedPlaces> places(sums.begin(), sums.end());
  reduce_as_integers(places, MPI_SUM, ranks);
  std::vector<BinnedSum> totals(sums.size());
  for (std::size_t i = 0; i < sums.size(); ++i) {
    if (!places[i].read(totals[i])) return false;
  }
  sums = std::move(totals);
  return true;
}

/// The ranks agree on each sum's highest digit, and then add the digits from there down.
void add_in_two_rounds(std::vector<BinnedSum>& sums, MPI_Comm ranks) {
  std::vector<std::int64_t> tops(sums.size());
  std::ranges::transform(sums, tops.begin(), &BinnedSum::top);
  reduce_as_integers(tops, MPI_MAX, ranks);
  std::vector<decltype(BinnedSum::digits)> digits(sums.size());
  for (std::size_t i = 0; i < sums.size(); ++i) {
    sums[i].add({.top = tops[i]});
    digits[i] = sums[i].digits;
  }
  reduce_as_integers(digits, MPI_SUM, ranks);
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i].digits = digits[i];
}

}  // namespace

void add_over_ranks(std::vector<BinnedSum>& sums, MPI_Comm ranks) {
  // With more sums, the longer message costs more than a second round.
  constexpr std::size_t kMaxSumsInOneRound = 48;
  if (size_of(ranks) == 1) return;
  if (sums.size() > kMaxSumsInOneRound || !add_in_one_round(sums, ranks)) add_in_two_rounds(sums, ranks);
}

}  // namespace quarry
