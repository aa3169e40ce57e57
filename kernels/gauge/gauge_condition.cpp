#include "kernels/gauge/gauge_condition.h"

#include "kernels/gauge/algebra.h"
#include "kernels/gauge/group.h"
#include "kernels/gauge/links_view.h"
#include "kernels/gauge/subgroups.h"

namespace quarry {
namespace {

/// Tells a kernel which subproblem each site belongs to.
struct Subproblems {
  explicit Subproblems(const GaugeProblem& problem)
      : count(problem.subproblems()), times(count == 1 ? nullptr : problem.u[0].tables().times()) {}

  template <class P>
  SITE void add(const SumsView& sums, int quantity, unsigned pack, P term) const {
    if (times == nullptr) return sums.add(quantity, term);
    sums.add_by_label(quantity * count, times, pack, term);
  }

  template <class P>
  SITE P pick(const double* numbers, unsigned pack) const {
    if (times == nullptr) return splat<P>(numbers[0]);
    P values{};
    for (int lane = 0; lane < kLanes<P>; ++lane) set_lane(values, lane, numbers[times[pack * kLanes<P> + lane]]);
    return values;
  }

  int count;
  const int* times;
};

/// Returns each quantity's sums, divided by N and by the number of sites in a subproblem.
std::vector<PerSubproblem> means_of(const GaugeProblem& problem, const Sums& sums) {
  const int subproblems = problem.subproblems();
  const double terms = problem.u.colours() * problem.u.lattice().volume() / subproblems;
  const std::vector<double> totals = sums.totals();
  std::vector<PerSubproblem> means(totals.size() / subproblems);
  for (std::size_t i = 0; i < totals.size(); ++i) means[i / subproblems].push_back(totals[i] / terms);
  return means;
}

/// K(x) = sum over mu of U_mu(x) g(x + mu)† + U_mu(x - mu)† g(x - mu)†. So g K is the sum of the transformed links
/// that leave x, and Delta = -2 TA(g K).
template <int N, class P>
class LinksAround {
 public:
  LinksAround(Stencil& stencil, const GaugeProblem& problem, const Field& g)
      : directions_(problem.directions), two_rows_(problem.two_rows), ahead_(view_links<N, P>(problem.u)) {
    for (int mu = 0; mu < directions_; ++mu) {
      behind_[mu] = stencil.read<Matrix<N, P>>(problem.u[mu], step(mu, -1));
      g_ahead_[mu] = stencil.read<Matrix<N, P>>(g, step(mu));
      g_behind_[mu] = stencil.read<Matrix<N, P>>(g, step(mu, -1));
    }
  }

  SITE Matrix<N, P> sum(unsigned pack) const {
    if constexpr (N == 3) {
      if (two_rows_) return sum_of<2>(pack);
    }
    return sum_of<N>(pack);
  }

 private:
  template <int Rows, class Source>
  SITE static Matrix<N, P> whole(const Source& source, unsigned pack) {
    Matrix<N, P> m = source.template load<Rows * N>(pack);
    if constexpr (Rows < N) rebuild_last_row(m);
    return m;
  }

  template <int Rows>
  SITE Matrix<N, P> sum_of(unsigned pack) const {
    Matrix<N, P> total{};
    ROLLED for (int mu = 0; mu < directions_; ++mu) {
      total += whole<Rows>(ahead_[mu], pack) * adjoint(whole<Rows>(g_ahead_[mu], pack));
      total += adjoint(whole<Rows>(behind_[mu], pack)) * adjoint(whole<Rows>(g_behind_[mu], pack));
    }
    return total;
  }

  int directions_;
  bool two_rows_;
  ByDirection<View<Matrix<N, P>>> ahead_;
  ByDirection<Shifted<Matrix<N, P>>> behind_{}, g_ahead_{}, g_behind_{};
};

template <int N>
constexpr int kBlocks = N <= 3 ? 3 : 1;

enum Quantity { kFunctional, kTheta, kOverlaps };

GaugeCondition condition_of(const GaugeProblem& problem, const Sums& sums) {
  std::vector<PerSubproblem> means = means_of(problem, sums);
  // Each link has been counted at both of its ends.
  for (double& functional : means[kFunctional]) functional /= 2 * problem.directions;
  return {means[kFunctional], means[kTheta], {means.begin() + kOverlaps, means.end()}};
}

template <int N, class P>
void add_gradient(const GaugeProblem& problem, const Field& g, Field* delta, const std::vector<const Field*>& partners,
                  const Sums& sums) {
  Stencil stencil(g);
  const LinksAround<N, P> around(stencil, problem, g);
  const auto here = view<Matrix<N, P>>(g);
  const auto out = delta != nullptr ? view<Complex<P>>(*delta) : View<Complex<P>>{};
  std::array<View<Complex<P>>, 2> others{};
  const int count = static_cast<int>(partners.size());
  for (int i = 0; i < count; ++i) others.at(i) = view<Complex<P>>(*partners[i]);
  const bool special = problem.u.group().is_special;
  const Subproblems subproblems(problem);
  const auto total = view(sums);
  stencil.for_each_pack<kBlocks<N>>(
      1, SITE_LAMBDA(unsigned pack, unsigned) {
        const Matrix<N, P> k = around.sum(pack);
        const Matrix<N, P> leaving = here.load(pack) * k;
        const Algebra<N, P> gradient = splat<P>(-2) * Algebra<N, P>::from(leaving, special);
        if (out.data != nullptr) gradient.store(out, pack);
        ROLLED for (int quantity = 0; quantity < kOverlaps + count; ++quantity) {
          P term = quantity == kFunctional ? trace(leaving).re : dot(gradient, gradient);
          if (quantity >= kOverlaps) term = dot(gradient, Algebra<N, P>::load(others[quantity - kOverlaps], pack));
          subproblems.add(total, quantity, pack, term);
        }
      });
}

template <int N, class P>
void update_each(const GaugeProblem& problem, Field& result, const double* factors, const Field& direction,
                 const Field& g) {
  const auto generator = view<Complex<P>>(direction);
  const auto in = view<Matrix<N, P>>(g);
  const auto out = view<Matrix<N, P>>(result);
  const bool special = problem.u.group().is_special;
  const Subproblems subproblems(problem);
  for_each_pack(
      g.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        const Matrix<N, P>& old = in.load(pack);
        Matrix<N, P> m = (subproblems.pick<P>(factors, pack) * Algebra<N, P>::load(generator, pack)).matrix() * old;
        m += old;
        reunitarise(m, special);
        out.store(m, pack);
      });
}

template <int N, class P>
void overrelax_each(const GaugeProblem& problem, Field& g, const Pass& pass, double omega, const Sums& sums) {
  Stencil stencil(g, pass.sites);
  const LinksAround<N, P> around(stencil, problem, g);
  const auto here = view<Matrix<N, P>>(g);
  const bool special = problem.u.group().is_special;
  const Subproblems subproblems(problem);
  const auto total = view(sums);
  stencil.for_each_pack<kBlocks<N>>(
      1, SITE_LAMBDA(unsigned pack, unsigned) {
        const Mask<P> active = lanes_in<P>(pass, pack);
        if (!any(active)) return;
        const Matrix<N, P> k = around.sum(pack);
        Matrix<N, P> m = here.load(pack);
        Matrix<N, P> leaving = m * k;
        P terms[kOverlaps]{};
        const auto measure = [&]() INLINED {
          const Algebra<N, P> gradient = splat<P>(-2) * Algebra<N, P>::from(leaving, special);
          terms[kFunctional] = trace(leaving).re;
          terms[kTheta] = dot(gradient, gradient);
        };
        if (pass.sites == Sites::odd) measure();
        for_each_subgroup<N, true>(special, [&](const Subgroup& subgroup) {
          Quaternion<P> r = splat<P>(omega) * adjoint(normalised(subgroup.project(leaving)));
          r.a.re -= splat<P>(omega - 1);
          r = normalised(r);
          subgroup.rotate(m, r);
          subgroup.rotate(leaving, r);
        });
        if (pass.sites == Sites::even) measure();
        reunitarise(m, special);
        here.store(pass.colours == nullptr ? m : select(active, m, here.load(pack)), pack);
        if (pass.sites == Sites::all) return;
        ROLLED for (int quantity = 0; quantity < kOverlaps; ++quantity) {
          subproblems.add(total, quantity, pack, quantity == kTheta ? terms[kTheta] : terms[kFunctional]);
        }
      });
}

template <class P>
void add_overlap(const Subproblems& subproblems, const Field& a, const Field& b, const Sums& sums) {
  const auto left = view<Complex<P>>(a);
  const auto right = view<Complex<P>>(b);
  const auto total = view(sums);
  for_each_pack(
      a.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        P sum{};
        for (unsigned c = 0; c < left.components; ++c)
          sum = add_real_dot(sum, left.load(pack, 0, c), right.load(pack, 0, c));
        subproblems.add(total, 0, pack, sum);
      });
}

template <class P>
void add_to_scaled_each(const Subproblems& subproblems, Field& y, const double* factors, const Field& x) {
  const auto in = view<Complex<P>>(x);
  const auto out = view<Complex<P>>(y);
  for_each_pack(
      y.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        const P factor = subproblems.pick<P>(factors, pack);
        for (unsigned c = 0; c < out.components; ++c)
          out.store(fused(factor, out.load(pack, 0, c), in.load(pack, 0, c)), pack, 0, c);
      });
}

}  // namespace

GaugeCondition gauge_gradient(const GaugeProblem& problem, const Field& g, Field* delta,
                              const std::vector<const Field*>& partners) {
  const Sums sums(g, (kOverlaps + static_cast<int>(partners.size())) * problem.subproblems());
  with_colours_and_pack(g, [&]<class P>(auto n, P) { add_gradient<n, P>(problem, g, delta, partners, sums); });
  return condition_of(problem, sums);
}

void update_transformation(const GaugeProblem& problem, Field& out, const PerSubproblem& factor, const Field& direction,
                           const Field& g) {
  const Buffer factors = Buffer::holding(factor);
  with_colours_and_pack(
      g, [&]<class P>(auto n, P) { update_each<n, P>(problem, out, factors.as<double>(), direction, g); });
}

GaugeCondition overrelax(const GaugeProblem& problem, Field& g, double omega) {
  const Sums sums(g, kOverlaps * problem.subproblems());
  for (const Pass& pass : site_passes(g)) {
    with_colours_and_pack(g, [&]<class P>(auto n, P) { overrelax_each<n, P>(problem, g, pass, omega, sums); });
  }
  return g.lattice().geometry().has_parity() ? condition_of(problem, sums) : gauge_gradient(problem, g, nullptr);
}

PerSubproblem overlap(const GaugeProblem& problem, const Field& a, const Field& b) {
  const Sums sums(a, problem.subproblems());
  with_pack(a.precision(), [&]<class P>(P) { add_overlap<P>(Subproblems(problem), a, b, sums); });
  return means_of(problem, sums).front();
}

void add_to_scaled(const GaugeProblem& problem, Field& y, const PerSubproblem& factor, const Field& x) {
  const Buffer factors = Buffer::holding(factor);
  with_pack(y.precision(),
            [&]<class P>(P) { add_to_scaled_each<P>(Subproblems(problem), y, factors.as<double>(), x); });
}

}  // namespace quarry
