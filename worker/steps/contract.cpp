#include <algorithm>

#include "common/job/quarks.h"
#include "common/job/spelling.h"
#include "kernels/measure/mesons.h"
#include "worker/steps/step.h"

namespace quarry::worker {
namespace {

struct Channel {
  explicit Channel(int choice) : name(choice_of(static_cast<v1::Contract::Channel>(choice))) {
    if (choice >= v1::Contract::CHANNEL_SCALAR) gamma = choice - v1::Contract::CHANNEL_SCALAR;
    if (choice == v1::Contract::CHANNEL_PION_05) sign = MesonChannel::pion_05;
    if (choice == v1::Contract::CHANNEL_RHO) sign = MesonChannel::rho;
    if (choice == v1::Contract::CHANNEL_RHO_0) sign = MesonChannel::rho_0;
  }

  std::string name;
  unsigned gamma = kGamma5;
  MesonChannel sign = MesonChannel::pion;
};

/// The propagators of the first or second quark, one for each source position.
std::vector<const Propagator*> quark_of(const v1::Contract& step, int quark, const StepContext& context) {
  const v1::Job& job = context.run.task.job();
  const int invert = find_step(job, step.quarks(quark)).value();
  const std::vector<double> masses = masses_of(job.step(invert).invert());
  const std::vector<Propagator>& all = context.quarks.propagators_of(invert);
  std::vector<const Propagator*> chosen;
  const std::size_t first = step.masses().empty() ? 0 : std::ranges::find(masses, step.masses(quark)) - masses.begin();
  for (std::size_t i = first; i < all.size(); i += masses.size()) chosen.push_back(&all[i]);
  return chosen;
}

}  // namespace

void run_step(const v1::Contract& step, StepContext& context) {
  const std::vector<const Propagator*> a = quark_of(step, 0, context);
  const std::vector<const Propagator*> b = quark_of(step, 1, context);
  const int times = context.run.lattice.extents()[kTime];
  for (const int chosen : step.channels()) {
    const Channel channel(chosen);
    std::vector<double> means(step.momenta_size() * times);
    for (std::size_t position = 0; position < a.size(); ++position) {
      const Meson meson(*a[position], *b[position], channel.gamma);
      for (int p = 0; p < step.momenta_size(); ++p) {
        const auto& n = step.momenta(p).values();
        const std::vector<double> correlator = meson.correlator(channel.sign, {n[0], n[1], n[2]});
        for (int t = 0; t < times; ++t) means[p * times + t] += correlator[t] / static_cast<double>(a.size());
        context.progress();
      }
    }
    context.observables.add(channel.name, {step.momenta_size(), times}, means);
  }
}

}  // namespace quarry::worker
