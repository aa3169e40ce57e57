#include "tests/kernels/probes.h"

#include "kernels/gauge/su2_heatbath.h"
#include "kernels/lattice/kernel.h"

namespace quarry::probes {
namespace {

/// Gives `function` the inputs pack by pack, and returns Outputs numbers for each input.
template <int Outputs, class Function>
std::vector<double> map_packs(const std::vector<double>& inputs, const Function& function) {
  const Buffer in = Buffer::holding(inputs);
  const Buffer out(in.bytes() * Outputs);
  const auto* from = in.as<Pack>();
  auto* to = out.as<double>();
  for_each_index(
      inputs.size() / kLanes, 1, SITE_LAMBDA(unsigned pack, unsigned) {
        Pack results[Outputs];
        function(from[pack], results);
        for (int i = 0; i < kLanes * Outputs; ++i)
          to[pack * kLanes * Outputs + i] = lane_of(results[i % Outputs], i / Outputs);
      });
  std::vector<double> results(inputs.size() * Outputs);
  device::copy(results.data(), to, out.bytes());
  return results;
}

struct Logarithm {
  SITE void operator()(Pack x, Pack* out) const { out[0] = logarithm(x); }
};

struct Phase {
  SITE void operator()(Pack turns, Pack* out) const {
    out[0] = unit_phase(turns).re;
    out[1] = unit_phase(turns).im;
  }
};

struct Philox {
  std::array<std::uint32_t, 4> counter;
  std::uint64_t key;

  SITE void operator()(Pack /*unused*/, Pack* out) const {
    const PhiloxWords words =
        philox({{Bits{} + counter[0], Bits{} + counter[1], Bits{} + counter[2], Bits{} + counter[3]}}, key);
    for (int i = 0; i < 4; ++i) out[i] = to_real(words.word[i] & 0xffffffffU);
  }
};

struct Su2 {
  double alpha;

  SITE void operator()(Pack index, Pack* out) const {
    const SiteRandom random({7, Purpose::heatbath}, same_bits_as<Bits>(index + 0x1p52) & 0xffffffffU);
    const Quaternion x = sample_su2(splat(alpha), random, 0).x;
    out[0] = x.a.re;
    out[1] = x.a.im;
    out[2] = x.b.re;
    out[3] = x.b.im;
  }
};

}  // namespace

std::vector<double> logarithms(const std::vector<double>& x) { return map_packs<1>(x, Logarithm{}); }

std::vector<double> unit_phases(const std::vector<double>& turns) { return map_packs<2>(turns, Phase{}); }

std::array<std::uint32_t, 4> philox_words(const std::array<std::uint32_t, 4>& counter, std::uint64_t key) {
  const std::vector<double> lanes = map_packs<4>(std::vector<double>(4), Philox{counter, key});
  std::array<std::uint32_t, 4> words{};
  for (int i = 0; i < 4; ++i) words[i] = static_cast<std::uint32_t>(lanes[12 + i]);
  return words;
}

std::vector<double> su2_samples(double alpha, unsigned count) {
  std::vector<double> indices(count);
  for (unsigned i = 0; i < count; ++i) indices[i] = i;
  return map_packs<4>(indices, Su2{alpha});
}

double sum_over_sites(const Lattice& lattice, const std::vector<double>& terms) {
  const Buffer in = Buffer::holding(terms);
  const auto* values = in.as<double>();
  const Sums sums(lattice, 1);
  const auto total = view(sums);
  const auto sites = view(lattice);
  for_each_pack(
      lattice.packs(Sites::all), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        Pack term{};
        for (int lane = 0; lane < kLanes; ++lane) set_lane(term, lane, values[lane_of(sites.index(pack), lane)]);
        total.add(0, term);
      });
  return sums.totals()[0];
}

}  // namespace quarry::probes
