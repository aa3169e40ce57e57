#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "client/analysis/summary.h"
#include "common/statistics/gamma_method.h"
#include "tests/client/synthetic.h"

namespace quarry::client {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;

Estimate estimate(const Replica& series) { return gamma_method({&series, 1}); }

/// The error if the data were independent, without the bias correction.
double naive_error(const Replica& series) {
  const double mean = estimate(series).mean;
  double sum = 0;
  for (const double value : series) sum += (value - mean) * (value - mean);
  return std::sqrt(sum) / static_cast<double>(series.size());
}

/// How often the true mean, 0, lies within one error. It is 68.3% for exact errors.
template <class MakeReplicas>
double coverage(MakeReplicas make) {
  constexpr int kTrials = 1000;
  int covered = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Estimate found = gamma_method(make());
    covered += std::abs(found.mean) < found.error ? 1 : 0;
  }
  return static_cast<double>(covered) / kTrials;
}

TEST(GammaMethod, FindsAKnownAutocorrelationTime) {
  std::mt19937_64 random(1);
  constexpr std::size_t kLength = 100000;
  for (const double a : {0.0, 0.5, 0.9}) {
    const Estimate found = estimate(autoregressive(kLength, a, random));
    EXPECT_NEAR(found.tau_int / exact_tau(a), 1, 0.12) << a;
    EXPECT_NEAR(found.error / std::sqrt(2 * exact_tau(a) / kLength), 1, 0.07) << a;
  }
}

TEST(GammaMethod, FollowsWolffsFormulas) {
  // Gamma(0) = 21/4 and Gamma(1) = 15/4, and g(1) < 0, so the window is 1.
  const Estimate found = estimate({1, 2, 3, 4, 5, 6, 7, 8});
  const double summed = (5.25 + 2 * 3.75) * (1 + 3.0 / 8);
  EXPECT_DOUBLE_EQ(found.mean, 4.5);
  EXPECT_NEAR(found.error, std::sqrt(summed / 8), 1e-14);
  EXPECT_NEAR(found.tau_int, summed / (2 * 5.25 * (1 + 1.0 / 8)), 1e-14);
}

TEST(GammaMethod, ErrorsCoverTheTrueMeanOfReplicasOfUnequalLength) {
  std::mt19937_64 random(2);
  EXPECT_NEAR(coverage([&] {
                return std::vector{autoregressive(600, 0.7, random), autoregressive(250, 0.7, random),
                                   autoregressive(20, 0.7, random)};
              }),
              0.683, 0.05);
}

TEST(GammaMethod, ErrorsCoverTheTrueMeanOfTenConfigurations) {
  std::mt19937_64 random(3);
  EXPECT_NEAR(coverage([&] { return std::vector<Replica>{autoregressive(10, 0, random)}; }), 0.683, 0.06);
}

TEST(GammaMethod, ErrorsCoverTheTrueMeanOfManyShortStreams) {
  std::mt19937_64 random(4);
  for (const std::size_t length : {1, 2, 6}) {
    const auto make = [&] {
      std::vector<Replica> replicas(40);
      for (Replica& replica : replicas) replica = autoregressive(length, 0.9, random);
      return replicas;
    };
    EXPECT_NEAR(coverage(make), 0.71, 0.09) << length;
  }
}

TEST(GammaMethod, StreamsThatDisagreeGiveALargeError) {
  const Estimate found = gamma_method(std::vector{Replica(200, 1.0), Replica(200, -1.0)});
  EXPECT_GT(found.error, 0.3);
}

TEST(GammaMethod, GapsDoNotShortenTheAutocorrelationTime) {
  std::mt19937_64 random(5);
  Replica series = autoregressive(100000, 0.8, random);
  std::bernoulli_distribution is_lost(0.4);
  for (double& value : series) value = is_lost(random) ? NAN : value;
  EXPECT_NEAR(estimate(series).tau_int / exact_tau(0.8), 1, 0.12);
}

TEST(GammaMethod, NeverGoesBelowTheErrorOfIndependentData) {
  std::mt19937_64 random(6);
  std::vector<Replica> all = {{1, -1, 1, -1, 1, -1}};
  for (std::size_t length = kFewestForError; length < 200; ++length) {
    for (const double a : {-0.95, 0.0, 0.95}) all.push_back(autoregressive(length, a, random));
  }
  for (const Replica& series : all) {
    const Estimate found = estimate(series);
    EXPECT_TRUE(std::isfinite(found.error));
    EXPECT_GE(found.error, naive_error(series));
    EXPECT_GE(found.tau_int, 0.5);
  }
}

TEST(GammaMethod, AConstantIsExact) {
  const Estimate found = estimate(Replica(7, 0.1));
  EXPECT_EQ(found.mean, 0.1);
  EXPECT_EQ(found.error, 0);
  EXPECT_EQ(found.tau_int, 0.5);
}

TEST(GammaMethod, FourMeasurementsGiveAMeanButNoError) {
  const Estimate found = estimate({1, 2, NAN, 3, 6});
  EXPECT_EQ(found.mean, 3);
  EXPECT_TRUE(std::isnan(found.error));
  EXPECT_TRUE(std::isnan(found.tau_int));
}

TEST(GammaMethod, IsBlindToOffsetAndScale) {
  std::mt19937_64 random(7);
  Replica series = autoregressive(1000, 0.6, random);
  for (double& value : series) value = std::round(16 * value);
  const Estimate plain = estimate(series);
  Replica shifted = series;
  for (double& value : shifted) value += 1e15;
  EXPECT_EQ(estimate(shifted).error, plain.error);
  EXPECT_EQ(estimate(shifted).mean, plain.mean + 1e15);
  for (const double scale : {1e-200, 1e200}) {
    Replica scaled = series;
    for (double& value : scaled) value *= scale;
    EXPECT_NEAR(estimate(scaled).error / scale, plain.error, 1e-12);
  }
}

/// One stream, with a row for each value that is not NaN.
Results chain_of(const Replica& series, std::uint64_t every) {
  Results results;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (std::isnan(series[i])) continue;
    v1::ConfigurationResult configuration;
    configuration.set_index(3 + i * every);
    measure(add_step(configuration, "step"), "x", {series[i]});
    results.add(configuration);
  }
  return results;
}

TEST(Summary, KeepsGapsAndCountsTimeInSelectedConfigurations) {
  std::mt19937_64 random(8);
  Replica series = autoregressive(300, 0.8, random);
  for (std::size_t i = 5; i < 290; i += 7) series[i] = NAN;
  for (const std::uint64_t every : {1, 10}) {
    const Results results = chain_of(series, every);
    const Quantity found = summarise(results).at(0).quantities.at(0);
    EXPECT_EQ(found.error.at(0), estimate(series).error);
    EXPECT_EQ(found.tau_int.at(0), estimate(series).tau_int);
  }
}

TEST(Summary, TakesStreamsAsReplicasElementByElement) {
  const Results results = sample_results();
  const Summary summary = summarise(results);
  const double error = gamma_method(std::vector<Replica>{{0, 1, 2}, {3, 4, 5}}).error;
  const Quantity& line = summary.at(1).quantities.at(1);
  EXPECT_THAT(line.mean, ElementsAre(2.5, -5));
  EXPECT_THAT(line.error, ElementsAre(DoubleEq(error), DoubleEq(2 * error)));
  EXPECT_THAT(summary.at(1).quantities.at(2).error, ElementsAre(0, 0, 0, 0, 0, DoubleEq(error)));
}

TEST(Summary, LeavesOutWhatWasNotMeasured) {
  const Results results = sample_results();
  const Summary summary = summarise(results);
  EXPECT_EQ(summary.at(0).quantities.at(0).count, 4);
  EXPECT_THAT(summary.at(0).quantities.at(0).mean, ElementsAre(1));
  EXPECT_THAT(summary.at(2).quantities.at(0).mean, ElementsAre(102));

  Results first;
  first.add(sample_configuration(0, 0));
  EXPECT_TRUE(summarise(first).at(0).quantities.empty());
}

v1::ConfigurationResult with_array(const std::vector<double>& values, const std::vector<std::uint32_t>& shape) {
  v1::ConfigurationResult configuration;
  measure(add_step(configuration, "step"), "x", values, shape);
  return configuration;
}

TEST(Results, TakeAnObservablesShapeFromItsFirstValues) {
  Results results;
  results.add(with_array({}, {}));
  results.add(with_array({1, 2}, {2}));
  results.add(with_array({}, {}));
  const Series& series = results.steps.at(0).observables.at(0);
  EXPECT_FALSE(series.is_measured(0));
  EXPECT_THAT(series.row(1), ElementsAre(1, 2));
  EXPECT_FALSE(series.is_measured(2));
}

TEST(Results, RefuseAWrongShapeAndKeepNothingOfItsRow) {
  Results results;
  results.add(with_array({1, 2}, {2}));
  EXPECT_THROW(results.add(with_array({1, 2, 3}, {3})), std::runtime_error);
  EXPECT_THROW(results.add(with_array({1}, {2})), std::runtime_error);
  results.sort();
  EXPECT_EQ(results.rows.size(), 1);
  EXPECT_THAT(results.steps.at(0).seconds, ElementsAre(0.25));
  EXPECT_THAT(results.steps.at(0).observables.at(0).values, ElementsAre(1, 2));
}

}  // namespace
}  // namespace quarry::client
