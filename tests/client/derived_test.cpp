#include <gmock/gmock.h>

#include <map>
#include <numeric>

#include "tests/client/synthetic.h"

namespace quarry::client {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsNan;

constexpr double kTension = 0.05;
constexpr double kCoulomb = 0.26;

double cornell(int r) { return 0.6 - kCoulomb / r + kTension * r; }
double ground_state(int r, int t) { return std::pow(0.9, r) * std::exp(-cornell(r) * t); }

struct LoopModel {
  std::function<double(int, int)> exact = ground_state;
  std::size_t count = 50;
  int size = 6;
  /// Relative. Half of its variance is common to all loops of one T.
  double noise = 1e-3;
  /// Each loop's noise has its mean taken out, so that the means are exact and yet have errors.
  bool centred = true;
  std::string lattice = "[16, 16, 16, 16]";
  std::size_t streams = 1;
  std::uint64_t seed = 1;
};

Results loop_results(const LoopModel& model) {
  std::mt19937_64 random(model.seed);
  std::vector<Replica> noises(static_cast<std::size_t>(model.size) * (model.size + 1));
  for (Replica& noise : noises) {
    noise = autoregressive(model.count, 0.6, random);
    const double mean = std::reduce(noise.begin(), noise.end()) / static_cast<double>(model.count);
    for (double& value : noise) value -= model.centred ? mean : 0;
  }
  const auto observe = [&](v1::StepResult& step, std::size_t i) {
    std::vector<double> loops;
    for (int r = 1; r <= model.size; ++r) {
      for (int t = 1; t <= model.size; ++t) {
        const double noise = noises[t - 1][i] + noises[model.size + loops.size()][i];
        loops.push_back(model.exact(r, t) * (1 + model.noise * noise));
      }
    }
    const std::vector shape(2, static_cast<std::uint32_t>(model.size));
    measure(step, "space_time", loops, shape);
    measure(step, "all_planes", loops, shape);
  };
  return synthetic(model.count, observe, model.lattice, model.streams);
}

double mean_of(const Summary& summary, const std::string& name) { return named(summary, name).mean.at(0); }

/// Of a function of the column means, from bins of 100 rows.
double jackknife_error(const std::vector<std::vector<double>>& rows,
                       const std::function<double(const std::vector<double>&)>& function) {
  const std::size_t bins = rows.size() / 100;
  std::vector<std::vector<double>> sums(bins + 1, std::vector<double>(rows[0].size()));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t i = 0; i < rows[row].size(); ++i) {
      for (const std::size_t bin : {row / 100, bins}) sums[bin][i] += rows[row][i];
    }
  }
  std::vector<double> samples;
  for (std::size_t bin = 0; bin < bins; ++bin) {
    std::vector<double> means = sums[bins];
    for (std::size_t i = 0; i < means.size(); ++i) means[i] = (means[i] - sums[bin][i]) / (100.0 * (bins - 1));
    samples.push_back(function(means));
  }
  const double centre = std::reduce(samples.begin(), samples.end()) / bins;
  double squares = 0;
  for (const double sample : samples) squares += (sample - centre) * (sample - centre);
  return std::sqrt(squares * (bins - 1) / bins);
}

TEST(Creutz, CancelsThePerimeterAndLeavesTheAreaLaw) {
  const Results results =
      loop_results({.exact = [](int i, int j) { return std::exp(-0.2 * i * j - 0.3 * (i + j)); }, .size = 3});
  const std::vector<double> expected = {0.8, 0.5, 0.5, 0.5, 0.2, 0.2, 0.5, 0.2, 0.2};
  EXPECT_THAT(named(summarise(results), "creutz").mean, testing::Pointwise(DoubleNear(1e-12), expected));
}

TEST(Creutz, IsUndefinedBesideALoopThatIsNotPositive) {
  // The two negative loops would cancel in the last ratio.
  const Results results = loop_results({.exact = [](int i, int) { return i == 2 ? -0.1 : 0.5; }, .size = 2});
  const Summary summary = summarise(results);
  EXPECT_THAT(named(summary, "creutz").mean,
              ElementsAre(DoubleNear(std::log(2), 1e-12), DoubleNear(0, 1e-12), IsNan(), IsNan()));
  EXPECT_THAT(named(summary, "effective_potential").error, ElementsAre(testing::Gt(0), IsNan()));
}

TEST(Creutz, HasTheErrorOfABinnedJackknifeAndTheTimeOfItsNoise) {
  const Results results = loop_results({.count = 20000, .size = 2, .noise = 0.2, .centred = false, .streams = 4});
  std::vector<std::vector<double>> rows;
  for (std::size_t row = 0; row < results.rows.size(); ++row) {
    const auto loops = results.steps[0].observables[1].row(row);
    rows.emplace_back(loops.begin(), loops.end());
  }
  const double expected = jackknife_error(rows, [](const auto& w) { return -std::log(w[3] * w[0] / (w[1] * w[2])); });
  const Quantity creutz = named(summarise(results), "creutz");
  EXPECT_NEAR(creutz.error[3] / expected, 1, 0.12);
  EXPECT_NEAR(creutz.tau_int[3] / exact_tau(0.6), 1, 0.15);
}

TEST(Potential, RecoversACornellPotentialWhateverLiesAtOneOrBeyondHalfTheLattice) {
  const auto distorted = [](int r, int t) { return ground_state(r, t) * (r == 1 || r > 5 ? std::exp(0.03 * t) : 1); };
  const Results results = loop_results({.exact = distorted, .lattice = "[12, 10, 12, 16]"});
  const Summary summary = summarise(results);
  EXPECT_THAT(named(summary, "effective_potential").shape, ElementsAre(6, 5));
  EXPECT_NEAR(named(summary, "effective_potential").mean.at(2 * 5 + 4), cornell(3), 1e-12);
  EXPECT_NEAR(named(summary, "potential").mean.at(4), cornell(5), 1e-12);
  EXPECT_THAT(named(summary, "potential").mean.at(5), IsNan());
  EXPECT_EQ(mean_of(summary, "potential_time"), 2);
  EXPECT_NEAR(mean_of(summary, "string_tension"), kTension, 1e-10);
  EXPECT_NEAR(mean_of(summary, "coulomb_coefficient"), kCoulomb, 1e-10);
  EXPECT_NEAR(mean_of(summary, "r0"), std::sqrt((1.65 - kCoulomb) / kTension), 1e-8);
}

TEST(Potential, WaitsForExcitedStatesToDie) {
  LoopModel model{.exact = [](int r, int t) { return ground_state(r, t) * (1 + 0.1 * r * std::exp(-1.5 * t)); },
                  .size = 8};
  const Results results = loop_results(model);
  const Summary summary = summarise(results);
  EXPECT_GE(mean_of(summary, "potential_time"), 5);
  EXPECT_NEAR(mean_of(summary, "string_tension"), kTension, named(summary, "string_tension").error[0]);

  model.lattice = "[16, 16, 16, 8]";
  const Results too_short = loop_results(model);
  for (const char* name : {"potential", "potential_time", "string_tension", "coulomb_coefficient", "r0"}) {
    EXPECT_THAT(named(summarise(too_short), name).mean, Each(IsNan())) << name;
  }
}

TEST(Potential, IsNotFittedWithoutThreeClearDistancesAndTheirErrors) {
  for (const LoopModel& model :
       {LoopModel{.size = 3}, LoopModel{.count = 4}, LoopModel{.noise = 0}, LoopModel{.noise = 3}}) {
    const Results results = loop_results(model);
    EXPECT_THAT(mean_of(summarise(results), "string_tension"), IsNan());
  }
}

TEST(Potential, HasNoSommerScaleWithoutConfinementOrWithTooStrongACoulombTerm) {
  for (const auto& [e, sigma] : {std::pair(0.3, -0.01), {0.3, 1e-7}, {2.0, 0.05}, {2.0, -0.05}}) {
    const Results results = loop_results(
        {.exact = [e = e, sigma = sigma](int r, int t) { return std::exp(-(2 - e / r + sigma * r) * t); }});
    const Summary summary = summarise(results);
    EXPECT_NEAR(mean_of(summary, "string_tension"), sigma, 1e-10);
    EXPECT_THAT(mean_of(summary, "r0"), IsNan());
  }
}

TEST(Potential, ErrorsCoverTheTruthAsOftenAsTheyClaim) {
  const std::map<std::string, double> truths = {
      {"string_tension", kTension}, {"coulomb_coefficient", kCoulomb}, {"r0", std::sqrt((1.65 - kCoulomb) / kTension)}};
  constexpr int kTrials = 100;
  std::map<std::string, double> squared_pulls;
  int fitted = 0;
  for (std::uint64_t seed = 0; seed < kTrials; ++seed) {
    const Results results = loop_results({.count = 200, .size = 5, .noise = 0.005, .centred = false, .seed = seed});
    const Summary summary = summarise(results);
    if (std::isnan(mean_of(summary, "r0"))) continue;
    ++fitted;
    for (const auto& [name, truth] : truths) {
      squared_pulls[name] += std::pow((mean_of(summary, name) - truth) / named(summary, name).error[0], 2);
    }
  }
  EXPECT_GE(fitted, 0.95 * kTrials);
  for (const auto& [name, sum] : squared_pulls) EXPECT_NEAR(std::sqrt(sum / fitted), 1, 0.22) << name;
}

TEST(Polyakov, MomentsIgnoreThePhaseAndAgreeWithABinnedJackknife) {
  std::mt19937_64 random(1);
  const Replica noise = autoregressive(20000, 0.7, random);
  std::vector<std::vector<double>> moments;
  const auto observe = [&](v1::StepResult& step, std::size_t i) {
    const double modulus = 0.2 + 0.02 * noise[i];
    moments.push_back({modulus, modulus * modulus});
    measure(step, "polyakov", {modulus * std::cos(i), modulus * std::sin(i)}, {}, v1::Observable::TYPE_COMPLEX);
  };
  const Results results = synthetic(noise.size(), observe, "[4, 5, 6, 3]");
  const Quantity modulus = named(summarise(results), "polyakov_modulus");
  const Quantity susceptibility = named(summarise(results), "polyakov_susceptibility");
  EXPECT_NEAR(modulus.mean[0], 0.2, 3 * modulus.error[0]);
  EXPECT_NEAR(susceptibility.mean[0], 120 * 0.02 * 0.02, 3 * susceptibility.error[0]);
  const double expected = jackknife_error(moments, [](const auto& m) { return 120 * (m[1] - m[0] * m[0]); });
  EXPECT_NEAR(susceptibility.error[0] / expected, 1, 0.12);

  const Results one = synthetic(1, observe);
  EXPECT_THAT(mean_of(summarise(one), "polyakov_susceptibility"), IsNan());
}

TEST(Condensate, SusceptibilityLeavesOutTheNoiseAndAgreesWithABinnedJackknife) {
  std::mt19937_64 random(2);
  const Replica field = autoregressive(20000, 0.5, random);
  const Replica noise = autoregressive(2 * field.size(), 0, random);
  std::vector<std::vector<double>> moments;
  const auto observe = [&](v1::StepResult& step, std::size_t i) {
    const double first = 0.3 + 0.01 * field[i] + 0.02 * noise[2 * i];
    const double second = 0.3 + 0.01 * field[i] + 0.02 * noise[2 * i + 1];
    moments.push_back({(first + second) / 2, first * second});
    measure(step, "condensate", {moments.back()[0]});
    measure(step, "condensate_squared", {moments.back()[1]});
  };
  const Summary summary = summarise(synthetic(field.size(), observe, "[4, 4, 4, 10]"));
  const Quantity found = named(summary, "susceptibility");
  const Quantity mean = named(summary, "condensate");
  EXPECT_NEAR(found.mean[0], 640 * 0.01 * 0.01, 3 * found.error[0]);
  EXPECT_NEAR(found.mean[0],
              640 * (mean_of(summary, "condensate_squared") - std::pow(mean.mean[0], 2) + std::pow(mean.error[0], 2)),
              1e-12);
  EXPECT_NEAR(found.error[0] / jackknife_error(moments, [](const auto& m) { return 640 * (m[1] - m[0] * m[0]); }), 1,
              0.12);
  EXPECT_THAT(mean_of(summarise(synthetic(1, observe)), "susceptibility"), IsNan());
}

TEST(ResidualMass, IsThePlateauOfARatioOfMeans) {
  std::mt19937_64 random(3);
  const Replica common = autoregressive(4000, 0.5, random);
  const Replica own = autoregressive(common.size(), 0, random);
  const Summary summary = summarise(synthetic(common.size(), [&](v1::StepResult& step, std::size_t i) {
    const double size = 1 + 0.2 * common[i];
    const double middle = size * (0.01 + 0.001 * own[i]);
    measure(step, "pion", {size, size, size / 2, size / 4, size / 2, size}, {6});
    measure(step, "midpoint", {size, size, middle / 2, middle / 4, middle / 2, size}, {6});
  }));
  const Quantity mass = named(summary, "residual_mass");
  EXPECT_NEAR(mass.mean[0], 0.01, 3 * mass.error[0]);
  EXPECT_NEAR(mass.error[0] * std::sqrt(4000) / 0.001, 1, 0.1);
  EXPECT_NEAR(named(summary, "midpoint_ratio").mean[0], 1, 1e-12);
}

/// One state of mass 1.2, with G_E = 1 - Q^2 / 2 for each quark, G_M = 3 - Q^2 for u and -1 for d, and Z_V = 0.8.
void measure_one_baryon(v1::StepResult& step, double magnetic_scale) {
  const std::vector q2{0.0, 0.2, 0.4};
  const auto energy = [&](std::size_t shell) { return std::sqrt(1.44 + q2[shell]); };
  const auto weight = [&](std::size_t shell) { return (energy(shell) + 1.2) / energy(shell); };
  std::vector<double> two_point(3 * 16);
  for (std::size_t i = 0; i < two_point.size(); ++i)
    two_point[i] = weight(i / 16) * std::exp(-energy(i / 16) * (i % 16));
  std::vector<double> electric(2 * 3 * 7);
  std::vector<double> magnetic(electric.size());
  for (std::size_t i = 0; i < electric.size(); ++i) {
    const std::size_t shell = i / 7 % 3;
    const double transfer = 2.4 * (energy(shell) - 1.2);
    const double decay = std::exp(-energy(shell) * (i % 7) - 1.2 * (6 - i % 7)) / 0.8;
    electric[i] = weight(shell) * decay * (i < 21 ? 2 : 1) * (1 - transfer / 2);
    magnetic[i] = shell == 0 ? 0 : magnetic_scale * decay * (i < 21 ? 3 - transfer : -1) / energy(shell);
  }
  measure(step, "q2", q2, {3});
  measure(step, "momenta", {1, 6, 12}, {3});
  measure(step, "two_point", two_point, {3, 16});
  measure(step, "electric", electric, {2, 3, 7});
  measure(step, "magnetic", magnetic, {2, 3, 7});
}

TEST(FormFactors, AreThoseOfASingleStateWithErrorsThatAllowForAutocorrelation) {
  std::mt19937_64 random(4);
  const Replica noise = autoregressive(3000, 0.6, random);
  const Summary summary = summarise(synthetic(
      noise.size(), [&](v1::StepResult& step, std::size_t i) { measure_one_baryon(step, 1 + 0.1 * noise[i]); }));
  EXPECT_NEAR(mean_of(summary, "baryon_mass"), 1.2, 1e-12);
  EXPECT_NEAR(mean_of(summary, "z_v"), 0.8, 1e-12);
  EXPECT_NEAR(named(summary, "charge_radius_squared").mean[0], 0, 1e-10);
  EXPECT_NEAR(named(summary, "charge_radius_squared").mean[1], 3, 1e-10);
  EXPECT_NEAR(named(summary, "f1").mean[4] + named(summary, "f2").mean[4], named(summary, "g_m").mean[4], 1e-12);
  EXPECT_THAT(named(summary, "g_m").mean[3], IsNan());
  EXPECT_NEAR(named(summary, "charge_density").mean[9] * 4096,
              1 + 6 * named(summary, "g_e").mean[4] + 12 * named(summary, "g_e").mean[5], 1e-10);

  const Quantity moment = named(summary, "magnetic_moment");
  EXPECT_NEAR(moment.mean[0], -5.0 / 3, 3 * moment.error[0]);
  EXPECT_NEAR(moment.mean[1], 7.0 / 3, 3 * moment.error[1]);
  EXPECT_NEAR(moment.error[1] / (0.7 / 3 * std::sqrt(2 * exact_tau(0.6) / 3000)), 1, 0.2);
  // The moment is linear in the noise, so its error is exactly that of the Gamma method.
  const Estimate of_noise = gamma_method({&noise, 1});
  EXPECT_NEAR(moment.error[1] / (0.7 / 3 * of_noise.error), 1, 1e-6);
  EXPECT_NEAR(moment.tau_int[1], of_noise.tau_int, 1e-5);
}

TEST(FormFactors, FitTheRadiusThroughTheKnownCharge) {
  const Summary summary = summarise(synthetic(1, [&](v1::StepResult& step, std::size_t /*i*/) {
    measure_one_baryon(step, 1);
    // Both flavours gain alike at rest, which leaves Z_V as it is.
    auto& electric = *step.mutable_observables(3)->mutable_values();
    for (int tau = 0; tau < 7; ++tau) {
      electric[tau] += 0.1 * electric[21 + tau];
      electric[21 + tau] *= 1.1;
    }
  }));
  EXPECT_NEAR(named(summary, "g_e").mean[0], 0.1 / 3, 1e-10);
  EXPECT_NEAR(named(summary, "charge_radius_squared").mean[0], 0, 1e-10);
  EXPECT_NEAR(named(summary, "charge_radius_squared").mean[1], 3, 1e-10);
}

TEST(TopologicalSusceptibility, IsWithheldForAFrozenCharge) {
  const Summary summary = summarise(synthetic(20, [&](v1::StepResult& step, std::size_t i) {
    measure(step, "topological_charge", {1 + 0.01 * static_cast<double>(i % 3)}, {1});
  }));
  EXPECT_THAT(mean_of(summary, "topological_susceptibility"), IsNan());
}

TEST(GammaMethod, TakesTheScatterOfStreamsThatDisagreeByLittleBesideTheirNoise) {
  std::mt19937_64 random(5);
  std::vector streams{autoregressive(4000, 0, random), autoregressive(4000, 0, random)};
  EXPECT_LT(gamma_method(streams).error, 0.015);
  for (double& value : streams[0]) value += 0.2;
  EXPECT_NEAR(gamma_method(streams).error, 0.1, 0.03);
}

/// t0 = 4 ln 2.5, and w0^2 = 4 W(1.5) with Lambert's function.
double rising_curve(double t) { return 0.2 * std::expm1(t / 4); }
const double kT0 = 4 * std::log(2.5);
const double kW0 = std::sqrt(4 * 0.7258613577662263);

TEST(FlowScales, AreInterpolatedBetweenUnevenTimes) {
  const Results results = flow_results({0, 0.5, 1.5, 2, 2.6, 3, 3.5, 4.2}, rising_curve);
  EXPECT_NEAR(mean_of(summarise(results), "t0"), kT0, 1e-5);
  EXPECT_NEAR(mean_of(summarise(results), "w0"), kW0, 1e-5);
}

TEST(FlowScales, AreNeverExtrapolatedGuessedOrChosenAmongCrossings) {
  const Results brief = flow_results(times_to(3.6, 0.1), rising_curve);
  EXPECT_THAT(mean_of(summarise(brief), "t0"), IsNan());
  EXPECT_NEAR(mean_of(summarise(brief), "w0"), kW0, 1e-7);
  for (const Results& results :
       {flow_results({3.7, 3.8, 3.9, 4}, rising_curve), flow_results({2, 4}, rising_curve),
        flow_results({0, 1, 8}, rising_curve), flow_results({0}, rising_curve),
        flow_results(times_to(9, 0.1), [](double t) { return 0.5 * std::pow(std::sin(t), 2); })}) {
    EXPECT_THAT(mean_of(summarise(results), "t0"), IsNan());
    EXPECT_THAT(mean_of(summarise(results), "w0"), IsNan());
  }
}

TEST(FlowScales, CarryTheErrorOfTheDensity) {
  std::mt19937_64 random(1);
  Replica factors = autoregressive(500, 0.8, random);
  for (double& factor : factors) factor = 1 + 0.05 * factor;
  const Estimate factor = gamma_method({&factors, 1});
  // With t^2 E = c t^2 / 30, t0 = 3 / sqrt(c) and w0^4 = 4.5 / c.
  const Results results = flow_results(times_to(4, 0.25), [](double t) { return t * t / 30; }, factors);
  const Quantity t0 = named(summarise(results), "t0");
  const Quantity w0 = named(summarise(results), "w0");
  EXPECT_NEAR(t0.mean[0], 3 / std::sqrt(factor.mean), 1e-12);
  EXPECT_NEAR(t0.error[0] / t0.mean[0], factor.error / factor.mean / 2, 1e-12);
  EXPECT_NEAR(w0.error[0] / w0.mean[0], factor.error / factor.mean / 4, 1e-12);
  EXPECT_NEAR(w0.tau_int[0], factor.tau_int, 1e-9);
}

TEST(TopologicalSusceptibility, IsTheMeanSquaredChargeOverTheVolume) {
  Results results = flow_results({0, 1}, rising_curve, Replica(6, 1));
  results.job = "[input]\nlattice = [2, 4, 4, 8]";
  EXPECT_THAT(named(summarise(results), "topological_susceptibility").mean, ElementsAre(5.0 / 256, 5.0 / 256));
}

}  // namespace
}  // namespace quarry::client
