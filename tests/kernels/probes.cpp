#include "tests/kernels/probes.h"

#include "kernels/field/kernel.h"
#include "kernels/gauge/samplers.h"

namespace quarry::probes {
namespace {

/// Gives `function` the inputs pack by pack, with their places, and returns Outputs numbers for each input.
template <int Outputs, class P, class Function>
std::vector<double> map_packs(const std::vector<double>& inputs, const Function& function) {
  std::vector<std::uint64_t> indices(inputs.size());
  for (std::size_t i = 0; i < indices.size(); ++i) indices[i] = i;
  const Buffer places = Buffer::holding(indices);
  const Buffer in = Buffer::holding(std::vector<Scalar<P>>(inputs.begin(), inputs.end()));
  std::vector<double> outputs(inputs.size() * Outputs);
  const Buffer out = Buffer::holding(outputs);
  const SitesView sites{places.as<Words>(), {}};
  const auto* from = in.as<P>();
  auto* to = out.as<double>();
  for_each_index(
      inputs.size() / kLanes<P>, 1, SITE_LAMBDA(unsigned pack, unsigned) {
        P results[Outputs];
        function(from[pack], sites.indices<P>(pack), results);
        for (int i = 0; i < kLanes<P> * Outputs; ++i)
          to[pack * kLanes<P> * Outputs + i] = lane_of(results[i % Outputs], i / Outputs);
      });
  device::copy(outputs.data(), to, out.bytes());
  return outputs;
}

template <int Outputs, class Function>
std::vector<double> map_in(Precision precision, const std::vector<double>& inputs, const Function& function) {
  return precision == Precision::float64 ? map_packs<Outputs, Doubles>(inputs, function)
                                         : map_packs<Outputs, Floats>(inputs, function);
}

struct Logarithm {
  template <class P>
  SITE void operator()(P x, const Words* /*sites*/, P* out) const {
    out[0] = logarithm(x);
  }
};

struct Phase {
  template <class P>
  SITE void operator()(P turns, const Words* /*sites*/, P* out) const {
    out[0] = unit_phase(turns).re;
    out[1] = unit_phase(turns).im;
  }
};

struct TurnsAgain {
  SITE void operator()(Doubles turns, const Words* /*sites*/, Doubles* out) const {
    out[0] = turns_of(unit_phase(turns));
  }
};

struct Philox {
  std::array<std::uint32_t, 4> counter;
  std::uint64_t key;

  SITE void operator()(Doubles /*unused*/, const Words* /*sites*/, Doubles* out) const {
    const PhiloxWords words =
        philox({{Words{} + counter[0], Words{} + counter[1], Words{} + counter[2], Words{} + counter[3]}}, key);
    for (int i = 0; i < 4; ++i) out[i] = to_real<Doubles>(words.word[i] & 0xffffffffU);
  }
};

struct Sampler {
  bool is_phase;

  template <class P>
  SITE void operator()(P alpha, const Words* sites, P* out) const {
    const SiteRandom<P> random({7, Purpose::heatbath}, sites);
    const Quaternion<P> x = (is_phase ? sample_u1(alpha, random, 0) : sample_su2(alpha, random, 0)).x;
    out[0] = x.a.re;
    out[1] = x.a.im;
    out[2] = x.b.re;
    out[3] = x.b.im;
  }
};

}  // namespace

std::vector<double> logarithms(const std::vector<double>& x, Precision precision) {
  return map_in<1>(precision, x, Logarithm{});
}

std::vector<double> unit_phases(const std::vector<double>& turns, Precision precision) {
  return map_in<2>(precision, turns, Phase{});
}

std::vector<double> turns_again(const std::vector<double>& turns) { return map_packs<1, Doubles>(turns, TurnsAgain{}); }

std::array<std::uint32_t, 4> philox_words(const std::array<std::uint32_t, 4>& counter, std::uint64_t key) {
  const std::vector<double> lanes = map_packs<4, Doubles>(std::vector<double>(4), Philox{counter, key});
  std::array<std::uint32_t, 4> words{};
  for (int i = 0; i < 4; ++i) words[i] = static_cast<std::uint32_t>(lanes[12 + i]);
  return words;
}

std::vector<double> heatbath_samples(bool is_phase, double alpha, unsigned count, Precision precision) {
  return map_in<4>(precision, std::vector<double>(count, alpha), Sampler{is_phase});
}

double sum_over_sites(const Lattice& lattice, const std::vector<double>& terms) {
  const Buffer in = Buffer::holding(terms);
  const auto* values = in.as<double>();
  const Field field(lattice, Sites::all, SiteType::numbers(1));
  const Sums sums(field, 1);
  const auto total = view(sums);
  const auto sites = view_sites(field);
  for_each_pack(
      field.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        Doubles term{};
        for (int lane = 0; lane < kLanes<Doubles>; ++lane)
          set_lane(term, lane, values[lane_of(*sites.indices(pack), lane)]);
        total.add(0, term);
      });
  return sums.totals()[0];
}

}  // namespace quarry::probes
