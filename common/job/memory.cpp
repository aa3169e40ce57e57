#include "common/job/memory.h"

#include <algorithm>
#include <vector>

#include "common/job/facts.h"
#include "common/job/fit.h"
#include "common/job/named_fields.h"
#include "common/job/quark_memory.h"
#include "common/job/quarks.h"
#include "common/job/step_definition.h"
#include "common/job/update_memory.h"

namespace quarry {
namespace {

/// The most bytes for each site that any step needs, together with what earlier steps keep for later ones.
std::uint64_t steps_scratch(const v1::Job& job, const SiteBytes& bytes) {
  // While step i runs, kept[i] is held for other steps, and eigenvectors[i] and set_ups[i] came with its own Dslash
  // links.
  std::vector<std::uint64_t> kept(job.step_size());
  std::vector<std::uint64_t> eigenvectors(job.step_size());
  std::vector<std::uint64_t> set_ups(job.step_size());
  const auto keep = [&](int first, int last, std::uint64_t amount) {
    for (int i = first; i <= last; ++i) kept[i] += amount;
  };
  std::uint64_t most = 0;
  for (int i = 0; i < job.step_size(); ++i) {
    const v1::Step& step = job.step(i);
    const StepMemory memory = definition_of(step).memory(step, bytes);
    std::uint64_t own = memory.scratch;
    if (step.has_into()) keep(i, last_use_of_field(job, i), 4 * bytes.matrix);
    keep(i + 1, job.step_size() - 1, memory.kept_to_the_end);
    if (const auto last = last_use_of_propagators(job, i)) {
      keep(i, i, memory.propagators_beside_scratch);
      keep(i + 1, *last, memory.propagators);
    }
    if (const v1::Fermion* fermion = fermion_of(step)) {
      const std::uint64_t links = dslash_link_bytes(*fermion, bytes);
      if (const auto keys = definition_of(step).solver_keys(step, static_cast<int>(bytes.colours))) {
        set_ups[i] = std::max(set_ups[i], multigrid_bytes(*keys, bytes).kept);
      }
      own = links + std::max(fattening_scratch(*fermion, bytes), own + eigenvectors[i] + set_ups[i]);
      if (const auto next = next_use_of_links(job, i)) {
        eigenvectors[*next] = memory.eigenvectors > 0 ? memory.eigenvectors : eigenvectors[i];
        set_ups[*next] = set_ups[i];
        keep(i + 1, *next - 1, links + eigenvectors[*next] + set_ups[i]);
      }
    }
    most = std::max(most, kept[i] + own);
  }
  return most;
}

/// The bytes for each site of the gauge field, and of the copy that a chain makes for its steps.
std::uint64_t gauge_field_bytes(const v1::Job& job, const SiteBytes& bytes) {
  if (!job.has_generate()) return 4 * bytes.matrix;
  // A chain in single precision starts, and is measured, in double.
  if (job.generate().precision() == v1::Generate::PRECISION_SINGLE) return 6 * bytes.matrix;
  const auto changes_own_field = [](const v1::Step& step) { return writes_field(step, ""); };
  return (std::ranges::any_of(job.step(), changes_own_field) ? 8 : 4) * bytes.matrix;
}

/// The bytes for each site of the stencils' tables of neighbours.
std::uint64_t table_bytes(const v1::Job& job, v1::Pool::Device device) {
  const v1::Generate& generate = job.generate();
  std::uint64_t unshared = 130;
  // A lattice keeps every table that it has made. Steps add their own stencils, and single precision its own layout.
  if (!job.step().empty() || generate.precision() == v1::Generate::PRECISION_SINGLE) unshared += 60;
  if (has_rectangles(generate)) unshared += 400;
  if (shape_of(job).min_local_extent == kMinImprovedLocalExtent) unshared += 250;
  // On a GPU warps share the entries of a table, and on a CPU the sites of a SIMD pack do.
  return unshared / (device == v1::Pool::DEVICE_CUDA ? 4 : 2);
}

/// A CPU's SIMD pack has four lanes, and needs two even extents to fill them. Idle lanes take memory too.
std::uint64_t lanes_per_site(const v1::Job& job, v1::Pool::Device device) {
  if (device == v1::Pool::DEVICE_CUDA) return 1;
  return 4 >> std::min<long>(2, std::ranges::count_if(extents_of(job), [](int extent) { return extent % 2 == 0; }));
}

}  // namespace

int vectors_at_once(const v1::Fermion& fermion, int batch) {
  // The slices of the fifth dimension reuse a link as right-hand sides do, and more than 16 uses gain no speed.
  return std::clamp(16 / std::max(fermion.ls(), 1), 1, batch);
}

bool has_room_for(const v1::Job& job, const v1::Pool& pool, int batch) {
  return memory_needed(job, pool.device(), batch) / pool.ranks() <= pool.memory_per_rank() / 4 * 3;
}

int batch_for(const v1::Job& job, const v1::Pool& pool) {
  int batch = kFullBatch;
  while (batch > 1 && !has_room_for(job, pool, batch)) --batch;
  return batch;
}

std::uint64_t memory_needed(const v1::Job& job, v1::Pool::Device device, int batch) {
  const SiteBytes bytes(job, device, batch);
  const std::uint64_t scratch = std::max(update_scratch(job, bytes), steps_scratch(job, bytes));
  const std::uint64_t per_site = gauge_field_bytes(job, bytes) + table_bytes(job, device) + scratch;
  return volume_of(job) * lanes_per_site(job, device) * per_site;
}

}  // namespace quarry
