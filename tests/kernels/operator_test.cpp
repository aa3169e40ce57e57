// What every operator and every solver promises, and that they compose.
#include "kernels/dirac/sloppy_solvers.h"
#include "kernels/solver/bicgstab.h"
#include "kernels/solver/composite_solvers.h"
#include "kernels/solver/conjugate_gradient.h"
#include "kernels/solver/deflation.h"
#include "kernels/solver/gcr.h"
#include "kernels/solver/mixed_precision.h"
#include "kernels/solver/polynomial_inverse.h"
#include "tests/kernels/plain_spinors.h"
#include "tests/kernels/quark_fixture.h"

namespace quarry {
namespace {

using namespace reference;

Field noise_for(const Operator& a, std::uint64_t key, int rhs_count = 2) {
  Field field(a.domain().in(Precision::float64), rhs_count);
  fill_gaussian_noise(field, {key, Purpose::volume_source});
  return field;
}

/// The worst |a - b| / |b| of the right-hand sides.
double relative_difference(const Field& a, const Field& b) {
  Field difference = a.copy();
  axpby(difference, -1, b, 1);
  const Scalars ratios = norm2(difference) / norm2(b);
  double worst = 0;
  for (int rhs = 0; rhs < b.rhs_count(); ++rhs) worst = ratios[rhs] <= worst ? worst : ratios[rhs];
  return std::sqrt(worst);
}

class Operators : public QuarkFixture {
 protected:
  static constexpr WilsonAction kCloverAction{.csw = 1.3};
  static constexpr LinkFormat kIn16Bits{LinkStorage::float32, kWholeLink, true};
  static constexpr double kCloverMass = -0.2;

  struct Outcome {
    Field x;
    std::vector<int> iterations;
  };

  /// To 1e-10, which is checked here without the solver's help.
  static Outcome solve(const Solver& solver, const Field& b) {
    IterationBudget budget(b.rhs_count(), 10000);
    Field x = refine(solver, [&] { return b.copy(); }, {1e-10}, budget).x;
    EXPECT_LE(relative_difference((*solver.matrix())(x), b), 1.0001e-10);
    return {std::move(x), budget.iterations};
  }

  std::vector<OperatorPtr> all_operators() {
    std::vector<OperatorPtr> all{staggered_.dirac(Numbers{0.1, 0.3}), staggered_.normal(),
                                 shifted(staggered_.normal(), Numbers{0.5, 2}, Numbers{3, 0.25}),
                                 std::make_shared<Gcr>(clover_operators_.schur(), nullptr, Stop::after(3))};
    all.push_back(polynomial_inverse(staggered_.normal(), 5, 0.1, 25));
    all.push_back(std::make_shared<OddSchurComplement>(clover_operators_.dirac()));
    for (WilsonFermion* m : {&wilson_, &clover_, &mobius_}) {
      const WilsonOperators operators(*m, 0.2);
      all.insert(all.end(), {operators.dirac(), operators.schur(), operators.schur_adjoint(), operators.normal(),
                             shifted(operators.normal(), 0.7)});
    }
    return all;
  }

  StaggeredFermion staggered_{u_, kHisq};
  WilsonFermion wilson_{u_, {}};
  WilsonFermion clover_{u_, kCloverAction};
  WilsonFermion mobius_{u_, {.wall = DomainWall{4}}};
  WilsonOperators clover_operators_{clover_, kCloverMass};
};

TEST_P(Operators, ObeyEveryEpilogue) {
  for (const OperatorPtr& a : all_operators()) {
    const Field in = noise_for(*a, 1);
    const Field other = noise_for(*a, 2);
    const Field before = noise_for(*a, 3);
    Field out = Field::like(in);
    for (const Field* x : std::initializer_list<const Field*>{nullptr, &in, &other, &out}) {
      for (const double out_scale : {0.0, -0.5}) {
        Field expected = (*a)(in);
        axpby(expected, out_scale, before, Numbers{2, -3});
        if (x != nullptr) axpby(expected, 0.75, x == &out ? before : *x, 1);
        // The first right-hand side is not active.
        copy_rhs(expected, 0, before, 0, 1);

        out.assign(before);
        const Numbers norms = a->apply_and_norm2(out, in, {out_scale, x, 0.75, Numbers{2, -3}, RhsMask{0b10}});
        EXPECT_LT(relative_difference(out, expected), 1e-14);
        EXPECT_EQ(norms[0], 0);
        EXPECT_NEAR(norms[1] / norm2(expected)[1], 1, 1e-13);
      }
    }
  }
}

TEST_P(Operators, TakeASecondVectorInPlaceOfTheirOutput) {
  for (const OperatorPtr& a : all_operators()) {
    const Field in = noise_for(*a, 1);
    const Field x = noise_for(*a, 2);
    Field out = Field::like(in);
    const Field other = noise_for(*a, 3);
    for (const Field* y : std::initializer_list<const Field*>{&other, &out}) {
      Field expected = (*a)(in);
      axpby(expected, 0.75, x, 1);
      axpby(expected, Numbers{2, -3}, other, 1);
      out.assign(y == &out ? other : in);
      a->apply(out, in, {.x = &x, .x_scale = 0.75, .y = y, .y_scale = Numbers{2, -3}});
      EXPECT_LT(relative_difference(out, expected), 1e-14);
    }
  }
}

TEST_P(Operators, PolynomialCgTakesFewMoreApplicationsThanCgAndKeepsItsBitsInABatch) {
  const WholeLattice lattice({6, 6, 6, 8});
  GaugeField u(lattice, {n_});
  set_hot(u, 1);
  StaggeredFermion d(u, kNaive);
  const OperatorPtr a = shifted(d.normal(), 0.01);
  const Outcome batch = solve(PolynomialCg(a), noise_for(*a, 1));
  const Outcome alone = solve(PolynomialCg(a), noise_for(*a, 1, 1));
  const int plain = solve(ConjugateGradient(a), noise_for(*a, 1, 1)).iterations[0];
  EXPECT_GT(plain, 200);
  EXPECT_LT(alone.iterations[0], 1.15 * plain);
  EXPECT_EQ(batch.iterations[0], alone.iterations[0]);
  EXPECT_EQ(norm2(batch.x)[0], norm2(alone.x)[0]);
}

TEST_P(Operators, GiveTheSameProductInTwoHalves) {
  for (const OperatorPtr& a : all_operators()) {
    const Field p = noise_for(*a, 1);
    const Field expected = (*a)(p);
    const PartialProduct product = a->begin_apply(p, norm2(p), kAllRhs);
    EXPECT_NEAR(product.expectation[1] / real_dot(p, expected)[1], 1, 1e-12);
    Field out = Field::like(p);
    a->finish_apply(out, product, {});
    EXPECT_LT(relative_difference(out, expected), 1e-14);
  }
}

TEST_P(Operators, FlexibleGcrTakesAFewStepsOfAnotherSolverInSinglePrecision) {
  const OperatorPtr m = clover_operators_.dirac();
  const Field b = noise_for(*m, 1, 1);
  const auto steps =
      std::make_shared<BiCgStab>(clover_operators_.dirac({LinkStorage::float32}), nullptr, Stop::after(4));
  const Outcome preconditioned = solve(Gcr(m, steps), b);
  EXPECT_LT(distance(plain_wilson(u_, kCloverAction, kCloverMass, to_host(preconditioned.x)), to_host(b)), 1.001e-10);
  EXPECT_LT(4 * preconditioned.iterations[0], solve(Gcr(m), b).iterations[0]);
}

TEST_P(Operators, GcrRunsUnderEvenOddAndMixedPrecisionAndKeepsItsBitsInABatch) {
  const auto make_gcr = [&] {
    const OperatorPtr in_16_bits = clover_operators_.schur(kIn16Bits);
    return std::make_unique<Gcr>(clover_operators_.schur({LinkStorage::float32}),
                                 std::make_shared<BiCgStab>(in_16_bits, nullptr, Stop::after(2)));
  };
  const auto mixed =
      std::make_shared<MixedPrecision>(clover_operators_.schur(), std::vector{MixedPrecision::Stage{make_gcr}});
  const EvenOddSolver solver(clover_operators_.dirac(), EvenOddSolver::Form::symmetric, mixed);
  const Outcome alone = solve(solver, noise_for(solver, 1, 1));
  const Outcome batch = solve(solver, noise_for(solver, 1, 3));
  EXPECT_EQ(batch.iterations[0], alone.iterations[0]);
  EXPECT_EQ(norm2(batch.x)[0], norm2(alone.x)[0]);
}

TEST_P(Operators, CgAndBicgstabNeedFewerIterationsWithAPreconditioner) {
  // The inverse at a heavier mass is a fixed linear operator, if it is solved for exactly.
  const OperatorPtr a = shifted(staggered_.normal(), 1e-4);
  const auto heavier = std::make_shared<ConjugateGradient>(shifted(staggered_.normal(), 0.1), nullptr, Stop{1e-13});
  const Field b = noise_for(*a, 1);
  EXPECT_LT(4 * solve(ConjugateGradient(a, heavier), b).iterations[1], solve(ConjugateGradient(a), b).iterations[1]);

  const OperatorPtr s = clover_operators_.schur();
  const auto inverse =
      std::make_shared<BiCgStab>(WilsonOperators(clover_, kCloverMass + 0.1).schur(), nullptr, Stop{1e-13});
  const Field c = noise_for(*s, 1);
  EXPECT_LT(2 * solve(BiCgStab(s, inverse), c).iterations[1], solve(BiCgStab(s), c).iterations[1]);
}

TEST_P(Operators, EverySolverLeavesTheResidualOfWhatItReturns) {
  const OperatorPtr s = clover_operators_.schur();
  const OperatorInFormat normal = [&](const LinkFormat& format) { return clover_operators_.normal(format); };
  const OperatorInFormat schur = [&](const LinkFormat& format) { return clover_operators_.schur(format); };
  const SolverPtr cg =
      mixed_cg(normal, {{LinkStorage::float32}}, deflation(&clover_.find_modes(kCloverMass, {2}, no_progress)));
  const SolverPtr cgne = std::make_shared<NormalEquations>(s, clover_operators_.schur_adjoint(), cg);
  const SolverPtr fallback = std::make_shared<Fallback>(mixed_bicgstab(schur, kIn16Bits), cgne);
  for (const SolverPtr& solver : std::vector<SolverPtr>{
           std::make_shared<ConjugateGradient>(normal({})), std::make_shared<BiCgStab>(s), std::make_shared<Gcr>(s),
           std::make_shared<PolynomialCg>(normal({})), cg, cgne, fallback,
           std::make_shared<EvenOddSolver>(clover_operators_.dirac(), EvenOddSolver::Form::symmetric, fallback)}) {
    const Field b = noise_for(*solver, 1);
    Field r = b.copy();
    IterationBudget budget(2, 10000);
    const Field x = solver->solve(r, Numbers{1e-2, HUGE_VAL}, budget);
    EXPECT_LE(norm2(r)[0], 1e-2);
    EXPECT_EQ(norm2(x)[1], 0);
    EXPECT_EQ(budget.iterations[1], 0);
    solver->matrix()->apply(r, x, {.out_scale = 1});
    EXPECT_LT(relative_difference(r, b), 1e-12);
  }
}

TEST_P(Operators, ASolverIsTheInverseOrThrows) {
  const OperatorPtr a = shifted(staggered_.normal(), 0.04);
  const Field b = noise_for(*a, 1);
  EXPECT_LT(relative_difference((*a)(ConjugateGradient(a)(b)), b), 1.1e-10);
  EXPECT_THROW((void)ConjugateGradient(a, nullptr, {.max_iterations = 5})(b), NumericalError);
}

INSTANTIATE_TEST_SUITE_P(Colours, Operators, testing::ValuesIn(quark_colours()), testing::PrintToStringParamName());

}  // namespace
}  // namespace quarry
