#include "worker/bench/staggered.h"

#include "kernels/dirac/source.h"
#include "kernels/solver/conjugate_gradient.h"
#include "worker/bench/timing.h"

namespace quarry::bench {

LinkForm usual_form(std::optional<Storage> storage) {
  return forms_to_try({storage}, fastest_staggered_form(3, kMass)).front();
}

Field even_noise(const DslashLinks& hop, int sources) {
  Field field(hop.lattice().in(Precision::float64), Sites::even, hop.colours(), sources);
  fill_gaussian_noise(field, {1, Purpose::volume_source});
  return field;
}

double hop_seconds(const DslashLinks& hop, int sources) {
  Field in = hop.quark_field(Sites::even, sources);
  in.assign(even_noise(hop, sources));
  Field out = hop.quark_field(Sites::odd, sources);
  return best_seconds(hop.lattice().geometry().ranks, [&] { hop.apply(out, in); });
}

double cg_seconds(StaggeredOperator& d, const LinkForm& form, int sources) {
  StaggeredNormalOperator exact(d.exact());
  StaggeredNormalOperator inner(d.in(form));
  const Field b = even_noise(d.exact(), sources);
  Field x = Field::zero_like(b);
  Effort effort{std::vector<int>(sources), 1000};
  return iteration_seconds(x.lattice().geometry().ranks, [&](const Progress& progress) {
    conjugate_gradient({exact, 4 * kMass * kMass, b, Numbers(sources)}, form == LinkForm{} ? exact : inner, x, effort,
                       progress);
  });
}

}  // namespace quarry::bench
