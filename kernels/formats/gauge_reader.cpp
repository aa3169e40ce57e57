#include "kernels/formats/gauge_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/formats/format.h"

namespace quarry::formats {
namespace {

/// In the order in which they are tried. openQCD has no magic number, so it is last.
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

std::array<std::uint64_t, 4> coordinates(std::uint64_t site, const std::array<int, 4>& extents) {
  std::array<std::uint64_t, 4> x{};
  for (std::size_t mu = 0; mu < 4; ++mu) {
    x[mu] = site % extents[mu];
    site /= extents[mu];
  }
  return x;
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
  std::uint64_t sites_read = 0;
};

GaugeReader::GaugeReader(ByteSource& source, std::string name, const Expectation& expectation)
    : state_(std::make_unique<State>()) {
  state_->name = std::move(name);
  naming_faults(state_->name, [&] {
    state_->header = read_header(source, expectation);
    check_expectation(description(), expectation);
  });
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
    // Site by site, so that the numbers are tested while they are in the cache.
    for (; !links.empty(); links = links.subspan(site_numbers), ++state.sites_read) {
      const std::span<double> site = links.first(site_numbers);
      state.links->read(site);
      if (std::ranges::all_of(site, [](double number) { return std::isfinite(number); })) continue;
      throw Fault("a link at the site [{}] holds a number that is not finite",
                  fmt::join(coordinates(state.sites_read, description().extents), ", "));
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

void GaugeReader::verify_means(double plaquette, double link_trace) const {
  const StatedMeans& stated = state_->header.means;
  naming_faults(state_->name, [&] {
    verify_mean("plaquette", stated.plaquette, plaquette, stated.tolerance);
    verify_mean("link trace", stated.link_trace, link_trace, stated.tolerance);
  });
}

}  // namespace quarry::formats
