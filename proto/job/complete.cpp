#include "proto/job/complete.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "proto/job/bad_input.h"
#include "proto/job/facts.h"
#include "proto/job/group.h"
#include "proto/job/rules.h"

namespace quarry {
namespace {

using Extents = std::array<int, 4>;

constexpr std::size_t kLongestName = 200;
constexpr int kMostSteps = 1000;
constexpr std::uint64_t kMostSites = std::uint64_t{1} << 36;
constexpr std::int64_t kMostConfigurations = 10'000'000;
constexpr std::uint64_t kMostUpdates = (std::uint64_t{1} << 32) - 1;

/// The message is the key, then the complaint.
template <class... Arguments>
[[noreturn]] void refuse(const std::string& key, fmt::format_string<Arguments...> complaint, Arguments&&... arguments) {
  throw BadInput(key + " " + fmt::format(complaint, std::forward<Arguments>(arguments)...), key);
}

void check_name_length(const std::string& name, const std::string& key) {
  if (name.size() > kLongestName) refuse(key, "must have at most {} bytes, not {}", kLongestName, name.size());
}

void check_lattice(const google::protobuf::RepeatedField<int>& lattice, const std::string& key) {
  if (lattice.empty()) refuse(key, "is missing");
  std::uint64_t sites = 1;
  for (const int extent : lattice) sites *= extent;
  const std::string text = fmt::format("[{}]", fmt::join(lattice, ", "));
  if (sites > kMostSites) refuse(key, "{} is too large: it has {} sites, and the limit is 2^36", text, sites);
  if (std::ranges::any_of(lattice, [](int extent) { return extent % 2 != 0; })) {
    refuse(key, "{} has an odd extent, which is not supported by this release", text);
  }
}

void check_outline(const v1::Job& job) {
  if (job.has_generate() && job.has_input()) {
    throw BadInput("a job has one source of configurations; remove [generate] or [input]", "input");
  }
  if (job.step_size() > kMostSteps) {
    throw BadInput(fmt::format("a job has at most {} steps, not {}", kMostSteps, job.step_size()), "step");
  }
  if (job.input().files_size() > kMostInputFiles) {
    refuse("input.files", "must name at most {} files, not {}", kMostInputFiles, job.input().files_size());
  }
  if (job.generate().has_start() && job.generate().has_start_file()) {
    refuse("generate.start", "would be ignored, as there is a start_file; remove one of them");
  }
}

void complete_generate(v1::Job& job) {
  v1::Generate& generate = *job.mutable_generate();
  generate.set_group(canonical_group(generate.group(), "generate.group"));
  check_lattice(generate.lattice(), "generate.lattice");
  if (generate.has_start_file()) generate.clear_start();

  if (generate.algorithm() == v1::Generate::ALGORITHM_METROPOLIS) {
    if (!generate.has_hits()) generate.set_hits(colours_of(job) * colours_of(job));
  } else if (generate.has_hits()) {
    refuse("generate.hits", R"(would be ignored; remove it, or set algorithm = "metropolis")");
  }
  if (!generate.keep() && generate.keep_every() != 1) {
    refuse("generate.keep_every", "would be ignored, as keep is false; remove one of them");
  }

  if (generate.configurations() * generate.streams() > kMostConfigurations) {
    refuse("generate.configurations", "times streams must be at most {}, not {}", kMostConfigurations,
           generate.configurations() * generate.streams());
  }
  if (const auto updates = update_of(generate, generate.configurations() - 1); updates > kMostUpdates) {
    refuse("generate.configurations", "with this separation makes a chain of {} updates, and the limit is {}", updates,
           kMostUpdates);
  }
}

void complete_input(v1::Input& input) {
  input.set_group(canonical_group(input.group(), "input.group"));
  check_lattice(input.lattice(), "input.lattice");
  const int last_file = input.files_size() - 1;
  if (!input.has_last()) input.set_last(last_file);
  if (input.last() > last_file) {
    refuse("input.last", "is {}, but the files are counted from 0 to {}", input.last(), last_file);
  }
  if (input.first() > input.last()) {
    refuse("input.first", "is {}, but the last file is number {}, counted from 0", input.first(), input.last());
  }
}

void complete_wilson_loops(v1::WilsonLoops& loops, const Extents& extents, const std::string& key) {
  const int space = std::min({extents[0], extents[1], extents[2]});
  const int time = extents[3];
  if (!loops.has_max_r()) loops.set_max_r(space / 2);
  if (!loops.has_max_t()) loops.set_max_t(time / 2);
  if (loops.max_r() > space) {
    refuse(subkey(key, "max_r"), "must be at most the smallest spatial extent, {}, not {}", space, loops.max_r());
  }
  if (loops.max_t() > time) {
    refuse(subkey(key, "max_t"), "must be at most the time extent, {}, not {}", time, loops.max_t());
  }
}

void complete_fermion(v1::Fermion& fermion, const std::string& key) {
  if (fermion.boundary().empty()) {
    for (const int sign : {1, 1, 1, -1}) fermion.add_boundary(sign);
  }
  if (std::ranges::count(fermion.boundary(), 0) > 0) refuse(subkey(key, "boundary"), "must hold 1 or -1, not 0");
}

void complete_source(v1::Source& source, const Extents& extents, const std::string& key) {
  apply_rules(source, key);  // It may have been absent until now.
  if (source.position().empty()) source.mutable_position()->Resize(4, 0);
  if (!std::ranges::equal(source.position(), extents, std::less{})) {
    refuse(subkey(key, "position"), "[{}] lies outside the lattice [{}]; coordinates count from 0",
           fmt::join(source.position(), ", "), fmt::join(extents, ", "));
  }
  const bool noise = source.type() == v1::Source::TYPE_Z2 || source.type() == v1::Source::TYPE_GAUSSIAN;
  if (!noise && source.seed() != v1::Source::default_instance().seed()) {
    refuse(subkey(key, "seed"), R"(would be ignored; remove it, or set type = "z2" or "gaussian")");
  }
}

void complete_step_name(v1::Step& step, std::set<std::string>& taken, const std::string& key) {
  if (!step.has_name()) step.set_name(kind_of(step)->name());
  const std::string& name = step.name();
  check_name_length(name, key);
  if (name == "." || name == "generate" || name.find('/') != std::string::npos) {
    refuse(key, R"(must not be "." or "generate", or contain "/", but is {:?})", name);
  }
  if (!taken.insert(name).second) refuse(key, "{:?} is an earlier step's too; give each step its own name", name);
}

void complete_steps(v1::Job& job) {
  const Extents extents = extents_of(job);
  std::set<std::string> names;
  for (int index = 0; index < job.step_size(); ++index) {
    v1::Step& step = *job.mutable_step(index);
    const std::string key = fmt::format("step.{}", index);
    if (kind_of(step) == nullptr) refuse(subkey(key, "kind"), "is missing");
    complete_step_name(step, names, subkey(key, "name"));
    if (step.has_wilson_loops()) complete_wilson_loops(*step.mutable_wilson_loops(), extents, key);
    if (step.has_invert()) {
      complete_fermion(*step.mutable_invert()->mutable_fermion(), subkey(key, "fermion"));
      complete_source(*step.mutable_invert()->mutable_source(), extents, subkey(key, "source"));
    }
  }
}

}  // namespace

v1::Job completed(v1::Job job) {
  check_outline(job);
  if (!job.has_name()) job.set_name("job");
  apply_rules(job);
  check_name_length(job.name(), "name");
  if (job.has_generate()) {
    complete_generate(job);
  } else if (job.has_input()) {
    complete_input(*job.mutable_input());
  } else {
    throw BadInput("a job needs a source of configurations; add [generate] or [input]");
  }
  complete_steps(job);
  return job;
}

}  // namespace quarry
