#include "kernels/formats/gauge_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/formats/format.h"
#include "kernels/formats/link_inspector.h"

namespace quarry::formats {
namespace {

/// The formats are tried in this order. openQCD has no magic number, so it is last.
constexpr std::array kFormats = {&kMilc, &kNersc, &kIldg, &kHdf5, &kOpenQcd};

Header read_header(ByteSource& source, const Expectation& expectation) {
  if (source.size() == 0) throw Fault("the file is empty");
  std::string start(std::min<std::uint64_t>(source.size(), Format::kStartBytes), '\0');
  source.read(0, std::as_writable_bytes(std::span(start)));
  std::vector<std::string_view> names;
  for (const Format* format : kFormats) {
    if (format->recognises(start)) return format->read_header(source, start, expectation);
    names.push_back(format->name);
  }
  throw Fault("not a gauge configuration in a known format ({})", fmt::join(names, ", "));
}

void check_expectation(const Description& found, const Expectation& expected) {
  if (expected.group && *expected.group != found.group) {
    throw Fault("the file's group is {}, but {} was asked for", found.group, *expected.group);
  }
  if (expected.extents && *expected.extents != found.extents) {
    throw Fault("the file's lattice is [{}], but [{}] was asked for", fmt::join(found.extents, ", "),
                fmt::join(*expected.extents, ", "));
  }
}

void verify_mean(std::string_view what, std::optional<double> stated, double measured, double tolerance) {
  if (!stated || std::abs(*stated - measured) <= tolerance) return;
  throw Fault("wrong {}: the header states {}, but the links give {}; the file is corrupt, or in another format", what,
              *stated, measured);
}

template <class Action>
void naming_faults(const std::string& name, const Action& action) {
  try {
    action();
  } catch (const Fault& fault) {
    throw BadFile(fmt::format("{}: {}", name, fault.what()));
  }
}

}  // namespace

struct GaugeReader::State {
  std::string name;
  Header header;
  std::unique_ptr<LinkStream> links;
  std::optional<LinkInspector> inspector;
  std::uint64_t sites_read = 0;
};

GaugeReader::GaugeReader(ByteSource& source, std::string name, const Expectation& expectation)
    : state_(std::make_unique<State>()) {
  state_->name = std::move(name);
  naming_faults(state_->name, [&] {
    state_->header = read_header(source, expectation);
    check_expectation(description(), expectation);
  });
  state_->inspector.emplace(description());
}

GaugeReader::~GaugeReader() = default;

const Description& GaugeReader::description() const { return state_->header.description; }

void GaugeReader::read(std::span<double> links) {
  State& state = *state_;
  const std::size_t site_numbers = description().site_numbers();
  if (links.size() % site_numbers != 0 || links.size() / site_numbers > description().sites() - state.sites_read) {
    throw std::invalid_argument("a read must take whole sites, and no more than are left");
  }
  naming_faults(state.name, [&] {
    if (!state.links) state.links = state.header.open_links();
    // The work goes site by site, so that the numbers are tested while they are in the cache.
    for (; !links.empty(); links = links.subspan(site_numbers), ++state.sites_read) {
      const std::span<double> site = links.first(site_numbers);
      state.links->read(site);
      if (!std::ranges::all_of(site, [](double number) { return std::isfinite(number); })) {
        throw Fault("a link at the site {} holds a number that is not finite",
                    site_text(state.sites_read, description().extents));
      }
      state.inspector->inspect(site, state.sites_read);
    }
  });
}

void GaugeReader::read_all(const std::function<void(std::span<const double>)>& receive) {
  const std::uint64_t slab_sites = (1 << 20) / sizeof(double) / description().site_numbers();
  std::vector<double> links;
  while (const std::uint64_t left = description().sites() - state_->sites_read) {
    links.resize(std::min(left, slab_sites) * description().site_numbers());
    read(links);
    receive(links);
  }
}

bool GaugeReader::has_checksum() const { return state_->header.has_checksum; }

bool GaugeReader::states_means() const {
  return state_->header.means.plaquette.has_value() || state_->header.means.link_trace.has_value();
}

void GaugeReader::verify(double plaquette, double link_trace) const {
  const StatedMeans& stated = state_->header.means;
  naming_faults(state_->name, [&] {
    verify_mean("plaquette", stated.plaquette, plaquette, stated.tolerance);
    verify_mean("link trace", stated.link_trace, link_trace - state_->inspector->change_of_link_trace(),
                stated.tolerance);
  });
  verify_group();
}

void GaugeReader::verify_group() const {
  if (const auto& fault = state_->inspector->fault()) throw BadFile(fmt::format("{}: {}", state_->name, *fault));
}

bool GaugeReader::is_open() const { return state_->inspector->is_open(); }

}  // namespace quarry::formats
