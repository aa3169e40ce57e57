#include "common/job/facts.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/job/step_definition.h"
#include "quarry/v1/rule.pb.h"

namespace quarry {
namespace {

/// The key of the step that names a file, if it has one and that is set.
const google::protobuf::FieldDescriptor* file_field(const v1::Step& step) {
  const char* name = definition_of(step).file_key();
  if (name == nullptr) return nullptr;
  const google::protobuf::Message& keys = keys_of(step);
  const auto* field = keys.GetDescriptor()->FindFieldByName(name);
  return keys.GetReflection()->HasField(keys, field) ? field : nullptr;
}

}  // namespace

std::array<int, 4> extents_of(const v1::Job& job) {
  const auto& lattice = job.has_generate() ? job.generate().lattice() : job.input().lattice();
  return {lattice.at(0), lattice.at(1), lattice.at(2), lattice.at(3)};
}

std::uint64_t volume_of(const v1::Job& job) {
  std::uint64_t sites = 1;
  for (const int extent : extents_of(job)) sites *= extent;
  return sites;
}

int smallest_spatial_extent(const v1::Job& job) {
  const std::array<int, 4> extents = extents_of(job);
  return std::min({extents[0], extents[1], extents[2]});
}

bool has_odd_extent(const v1::Job& job) {
  return std::ranges::any_of(extents_of(job), [](int extent) { return extent % 2 != 0; });
}

const std::string& group_of(const v1::Job& job) {
  return job.has_generate() ? job.generate().group() : job.input().group();
}

int colours_of(const v1::Job& job) {
  const std::string& group = group_of(job);
  return std::stoi(group.substr(group.find('(') + 1));
}

bool is_special(const v1::Job& job) { return group_of(job).starts_with("SU"); }

std::vector<std::uint64_t> selected_files(const v1::Input& input) {
  std::vector<std::uint64_t> places;
  // Unsigned, so that a step of up to 2^63 cannot overflow.
  const auto last = static_cast<std::uint64_t>(input.last());
  for (std::uint64_t place = input.first(); place <= last; place += input.every()) places.push_back(place);
  return places;
}

bool is_selected(const v1::Input& input, std::uint32_t stream, std::uint64_t index) {
  return std::ranges::count(input.streams(), static_cast<int>(stream)) > 0 &&
         std::cmp_greater_equal(index, input.first()) && std::cmp_less_equal(index, input.last()) &&
         (index - input.first()) % input.every() == 0;
}

std::set<std::string> step_files(const v1::Job& job) {
  std::set<std::string> names;
  for (const v1::Step& step : job.step()) {
    if (const auto* field = file_field(step))
      names.insert(keys_of(step).GetReflection()->GetString(keys_of(step), field));
  }
  return names;
}

void rename_file(v1::Step& step, const std::map<std::string, std::string>& new_names) {
  const auto* field = file_field(step);
  if (field == nullptr) return;
  google::protobuf::Message& keys = mutable_keys_of(step);
  keys.GetReflection()->SetString(&keys, field, new_names.at(keys.GetReflection()->GetString(keys, field)));
}

std::set<std::string> files_read_by(const v1::Job& job) {
  std::set<std::string> names = step_files(job);
  if (job.generate().has_start_file()) names.insert(job.generate().start_file());
  if (!job.has_input() || job.input().has_ensemble()) return names;
  for (const std::uint64_t place : selected_files(job.input()))
    names.insert(job.input().files(static_cast<int>(place)));
  return names;
}

std::uint64_t total_configurations(const v1::Job& job) {
  if (job.has_generate()) return job.generate().configurations() * job.generate().streams();
  return ((job.input().last() - job.input().first()) / job.input().every() + 1) *
         std::max(job.input().streams_size(), 1);
}

std::uint64_t update_of(const v1::Generate& generate, std::uint64_t index) {
  return generate.thermalize() + index * generate.separation();
}

int streams_of(const v1::Job& job) {
  return job.input().has_ensemble() ? std::ranges::max(job.input().streams()) + 1 : job.generate().streams();
}

std::string chain_identity(std::uint64_t chain_key, std::uint64_t update) {
  return fmt::format("{:016x}/{}", chain_key, update);
}

bool uses_hmc(const v1::Generate& generate) { return generate.algorithm() == v1::Generate::ALGORITHM_HMC; }

bool has_rectangles(const v1::Generate& generate) { return generate.c1() != 0 || generate.has_u0(); }

bool is_stored(const v1::Generate& generate, std::uint64_t index) {
  return generate.keep() && index % generate.keep_every() == 0;
}

const google::protobuf::FieldDescriptor* kind_of(const v1::Step& step) {
  return v1::Step::descriptor()->FindFieldByNumber(step.kind_case());
}

const google::protobuf::Message& keys_of(const v1::Step& step) {
  return v1::Step::GetReflection()->GetMessage(step, kind_of(step));
}

google::protobuf::Message& mutable_keys_of(v1::Step& step) {
  return *v1::Step::GetReflection()->MutableMessage(&step, kind_of(step));
}

bool changes_field(const v1::Step& step) {
  const auto* kind = kind_of(step);
  return kind != nullptr && kind->message_type()->options().GetExtension(v1::changes_field);
}

}  // namespace quarry
