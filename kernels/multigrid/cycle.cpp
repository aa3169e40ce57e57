#include "kernels/multigrid/cycle.h"

#include "common/job/multigrid_levels.h"
#include "kernels/solver/gcr.h"

namespace quarry {
namespace {

Field converted(Field field, Precision precision, const RhsMask& active) {
  if (field.precision() == precision) return field;
  Field twin(field.shape().in(precision), field.rhs_count());
  axpby(twin, 1, field, 0, active);
  return twin;
}

class Cycle final : public Operator {
 public:
  Cycle(NearestNeighbourPtr m, Smoother smoother, std::optional<CoarseCorrection> correction)
      : m_(std::move(m)), smoother_(std::move(smoother)), correction_(std::move(correction)) {}

  [[nodiscard]] FieldShape domain() const override { return m_->domain().on(Sites::odd); }

  /// The Schur complement's inverse is the odd block of M's, so the coarse correction needs only the odd rows of P.
  void apply(Field& out, const Field& in, const Epilogue& epilogue) const override {
    const RhsMask& active = epilogue.active;
    const Precision precision = m_->smoother_precision();
    Field b = Field::like(in);
    m_->apply_diagonal_inverse(b, in, {.active = active});
    b = converted(std::move(b), precision, active);
    if (!correction_) {
      Field x = Field::zero_like(b);
      smoother_.add_solution(x, b, active);
      return apply_epilogue(out, x, epilogue);
    }
    const Field coarse = (*correction_->solver)(correction_->p->restrict(in, active), active);
    Field x = converted(correction_->p->prolong(coarse, Sites::odd, active), precision, active);
    m_->apply_two_hops(b, x, {.out_scale = 1, .x = &x, .x_scale = -1, .active = active});
    smoother_.add_solution(x, b, active);
    apply_epilogue(out, x, epilogue);
  }

 private:
  NearestNeighbourPtr m_;
  Smoother smoother_;
  std::optional<CoarseCorrection> correction_;
};

class LooseSolver final : public Operator {
 public:
  LooseSolver(const NearestNeighbourPtr& m, OperatorPtr cycle, double tolerance)
      : solver_(m, EvenOddSolver::Form::asymmetric,
                std::make_shared<Gcr>(std::make_shared<OddSchurComplement>(m), std::move(cycle),
                                      Gcr::Limits{.directions = kCoarseDirections})),
        tolerance_(tolerance) {}

  [[nodiscard]] FieldShape domain() const override { return solver_.domain(); }

  void apply(Field& out, const Field& in, const Epilogue& epilogue) const override {
    Field r = in.copy();
    const Scalars goals = tolerance_ * tolerance_ * Scalars(norm2(r, epilogue.active));
    IterationBudget budget(in.rhs_count(), kMultigridDirections);
    Field x = solver_.solve(r, where(epilogue.active, goals, HUGE_VAL), budget);
    // A slow solve is the sign of a nearly zero mode, in which a small residual is still a large error.
    if (const RhsMask slow = budget.spent(); slow.any()) {
      budget.limit += kCoarseDirections;
      axpby(x, 1, solver_.solve(r, where(slow, goals / 4, HUGE_VAL), budget), 1, slow);
    }
    apply_epilogue(out, x, epilogue);
  }

 private:
  EvenOddSolver solver_;
  double tolerance_;
};

}  // namespace

OperatorPtr multigrid_cycle(NearestNeighbourPtr m, Smoother smoother, std::optional<CoarseCorrection> correction) {
  return std::make_shared<Cycle>(std::move(m), std::move(smoother), std::move(correction));
}

OperatorPtr loose_solver(const NearestNeighbourPtr& m, OperatorPtr cycle, double tolerance) {
  return std::make_shared<LooseSolver>(m, std::move(cycle), tolerance);
}

}  // namespace quarry
