#include "kernels/hmc/eofa_monomial.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "kernels/dirac/wilson_solver.h"
#include "kernels/hmc/schur.h"
#include "kernels/solver/dense.h"

namespace quarry {
namespace {

/// The slices in the opposite order.
Field reflected(const Field& psi) {
  const int slices = psi.type().slices();
  const int spinor = psi.components() / slices;
  Field image = Field::like(psi);
  for (int s = 0; s < slices; ++s) {
    copy_components(image, {.component = s * spinor}, psi, {.component = (slices - 1 - s) * spinor}, 1, spinor);
  }
  return image;
}

/// The solution for one pole of the heatbath, whose mass is `rise` above the light one, and its quark field.
struct PoleSolution {
  double rise;
  Field psi, quark;
};

constexpr std::size_t kPolesInGuess = 5;
constexpr double kNearRounding = 1e-13;

/// The combination of earlier solutions that has the least residual at this rise. The mass acts on the walls alone, so
/// solution j solves for the source eta + (rise - rise_j) quark_j, and the fit needs only fields of four dimensions.
std::optional<Field> guess_from(const std::deque<PoleSolution>& earlier, const Field& eta, double rise) {
  if (earlier.empty()) return std::nullopt;
  const auto count = std::ssize(earlier);
  std::vector<Field> sources;
  DenseMatrix gram(count, count);
  DenseMatrix overlaps(count, 1);
  for (int j = 0; j < count; ++j) {
    axpby(sources.emplace_back(eta.copy()), rise - earlier[j].rise, earlier[j].quark, 1);
    overlaps(j, 0) = real_dot(sources[j], eta).front();
    for (int k = 0; k <= j; ++k) gram(j, k) = gram(k, j) = real_dot(sources[j], sources[k]).front();
  }
  const DenseMatrix factor = orthonormalising_factor(gram, 1e-15);
  const DenseMatrix weights = factor * (factor.adjoint() * overlaps);
  Field guess = Field::zero_like(earlier.front().psi);
  for (int j = 0; j < count; ++j) axpby(guess, weights(j, 0).real(), earlier[j].psi, 1);
  return guess;
}

/// The term phi† K phi of one chirality, which is +1 or -1.
class ChiralTerm {
 public:
  ChiralTerm(const WilsonRatio& ratio, int chirality)
      : action_(ratio.action),
        light_(ratio.light.mass),
        delta_(ratio.heavy.value().mass - light_),
        chirality_(chirality) {}

  /// phi = K^(-1/2) eta. With d = delta / (1 + s), (K + s)^-1 = (1 - d P G P) / (1 + s), where this chirality's mass in
  /// G is d higher.
  double heatbath(Evaluation& on, const Field& noise) {
    const Field eta = projected(noise);
    const Rational root = approximate_power(-0.5, {1, 1 + delta_ / light_}, approximation_error(on));
    Field phi = Field::like(eta);
    axpby(phi, root.constant, eta, 0);
    std::deque<PoleSolution> earlier;
    for (std::size_t i = 0; i < root.shifts.size(); ++i) {
      const double weight = root.residues[i] / (1 + root.shifts[i]);
      const double rise = delta_ / (1 + root.shifts[i]);
      std::optional<Field> guess = guess_from(earlier, eta, rise);
      if (earlier.size() == kPolesInGuess) earlier.pop_front();
      if (guess) balance(*guess, rise, 1);
      Field psi = solve(on, eta, rise, std::move(guess));
      balance(psi, rise, -1);
      Field quark = quark_of(psi);
      axpby(phi, weight, eta, 1);
      axpby(phi, -weight * rise, quark, 1);
      earlier.push_back({rise, std::move(psi), std::move(quark)});
    }
    phi_ = std::move(phi);
    return norm2(eta).front();
  }

  double action(Evaluation& on) {
    Field psi = solve(on, phi(), 0, trial_.take(on));
    balance(psi, 0, -1);
    return norm2(phi()).front() + delta_ * real_dot(phi(), quark_of(psi)).front();
  }

  /// Since gamma_5 R (1 - c W)^-1 M is Hermitian, where R reflects the slices, one solution psi serves both sides of
  /// dM. With z = (b + c L) psi + c phi on its wall, dS = chirality delta / (2 (b + c)) (gamma_5 R z)† dH z.
  void add_gradient(Evaluation& on) {
    const DomainWall& wall = action_.wall.value();
    Field z = solve(on, phi(), 0, trial_.take(on));
    trial_.keep(on, z);
    {
      const Field source = on_walls(phi(), wall.ls);
      on.wilson(action_).terms_at(mass(0))->apply_b(z, z, {.x = &source, .x_scale = wall.c});
    }
    balance(z, 0, -1);
    const Field left = times_gamma5(reflected(z));
    for (const Sites parity : {Sites::even, Sites::odd}) {
      add_dslash_gradient(on, action_, chirality_ * delta_ / (2 * (wall.b + wall.c)), left.checkerboard(parity),
                          z.checkerboard(opposite(parity)));
    }
  }

 private:
  [[nodiscard]] const Field& phi() const { return phi_.value(); }

  /// This chirality's mass is light + rise, and the other's is the heavy one for P+ or the light one for P-.
  [[nodiscard]] QuarkMass mass(double rise) const {
    const double upper = chirality_ > 0 ? light_ + rise : light_;
    const double lower = chirality_ > 0 ? light_ + delta_ : light_ + rise;
    QuarkMass balanced(std::sqrt(upper * lower));
    balanced.skew = std::pow(upper / lower, 0.5 / action_.slices());
    return balanced;
  }

  /// Takes a solution to the balanced basis for a power of 1, and back for -1. The source's wall is not scaled.
  void balance(Field& psi, double rise, int power) const {
    const double ratio = std::pow(mass(rise).skew, power);
    scale_slices(psi, chirality_ > 0 ? 1 : std::pow(ratio, 1 - action_.slices()), ratio);
  }

  [[nodiscard]] Field projected(const Field& quark) const {
    const int half = quark.components() / 2;
    const Corner corner{.component = chirality_ > 0 ? 0 : half};
    Field part = Field::zero_like(quark);
    copy_components(part, corner, quark, corner, 1, half);
    return part;
  }

  [[nodiscard]] Field quark_of(const Field& psi) const { return projected(chiral_parts(psi, action_.slices() - 1, 0)); }

  /// The guess and the solution are in the balanced basis.
  Field solve(Evaluation& on, const Field& eta, double rise, std::optional<Field> guess) const {
    const WilsonSolver solver(on.wilson(action_), mass(rise), {.choice = {SolverMethod::cg}, .total_rhs = 1},
                              on.progress);
    IterationBudget budget(1, on.parameters.max_iterations, std::cref(on.progress));
    // The way back from the balanced basis multiplies a slice of the P+ term's residual by up to this.
    const double growth = chirality_ > 0 ? std::pow(mass(rise).skew, 1 - action_.slices()) : 1;
    Tolerance tolerance = on.tolerance();
    tolerance.residual = std::max(tolerance.residual / growth, std::min(tolerance.residual, kNearRounding));
    Field psi = solver.solve_on_all_slices(eta, tolerance, budget, std::move(guess)).x;
    on.iterations += budget.iterations.front();
    return psi;
  }

  WilsonAction action_;
  double light_, delta_;
  int chirality_;
  std::optional<Field> phi_;
  TrialSolution trial_;
};

class EofaMonomial final : public Monomial {
 public:
  explicit EofaMonomial(const WilsonRatio& ratio) : upper_(ratio, 1), lower_(ratio, -1) {}

  double heatbath(Evaluation& on, const Noise& noise) override {
    Field eta(on.links().lattice(), Sites::all, SiteType::spinor(on.links().colours()));
    fill_gaussian_noise(eta, noise);
    const double upper = upper_.heatbath(on, eta);
    return upper + lower_.heatbath(on, eta);
  }

  double action(Evaluation& on) override {
    const double upper = upper_.action(on);
    return upper + lower_.action(on);
  }

  void add_gradient(Evaluation& on) override {
    upper_.add_gradient(on);
    lower_.add_gradient(on);
  }

 private:
  ChiralTerm upper_, lower_;
};

}  // namespace

std::unique_ptr<Monomial> eofa_monomial(const WilsonRatio& ratio) { return std::make_unique<EofaMonomial>(ratio); }

}  // namespace quarry
