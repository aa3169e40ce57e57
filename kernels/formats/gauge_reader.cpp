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
  [[nodiscard]] std::uint64_t sites_in(std::span<double> numbers, std::uint64_t first_site) const {
    const Description& description = header.description;
    const std::uint64_t sites = numbers.size() / description.site_numbers();
    if (numbers.size() % description.site_numbers() != 0 || first_site + sites > description.sites()) {
      throw std::invalid_argument("a read must take whole sites, and no more than are left");
    }
    return sites;
  }

  /// The work goes site by site, so that the numbers are tested while they are in the cache.
  void read_sites(LinkStream& stream, std::uint64_t site, std::span<double> numbers, std::uint64_t first_tested) {
    const std::size_t site_numbers = header.description.site_numbers();
    for (; !numbers.empty(); numbers = numbers.subspan(site_numbers), ++site) {
      const std::span<double> of_site = numbers.first(site_numbers);
      stream.read(of_site);
      if (site < first_tested) continue;
      if (!std::ranges::all_of(of_site, [](double number) { return std::isfinite(number); })) {
        throw Fault("a link at the site {} holds a number that is not finite",
                    site_text(site, header.description.extents));
      }
      inspector->inspect(of_site, site);
    }
  }

  void read_next(std::span<double> numbers, std::uint64_t first_tested) {
    const std::uint64_t sites = sites_in(numbers, sites_read);
    naming_faults(name, [&] {
      if (!links) links = header.open_links();
      read_sites(*links, sites_read, numbers, first_tested);
    });
    sites_read += sites;
  }

  void read_part(std::uint64_t first_site, std::span<double> numbers) {
    naming_faults(name, [&] {
      read_sites(*header.open_part(first_site, sites_in(numbers, first_site)), first_site, numbers, 0);
    });
  }

  std::string name;
  Header header;
  std::unique_ptr<LinkStream> links;
  std::optional<LinkInspector> inspector;
  std::uint64_t sites_read = 0;
  bool knows_edge = false;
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

void GaugeReader::read(std::span<double> links) { state_->read_next(links, 0); }

bool GaugeReader::has_parts() const { return state_->header.open_part != nullptr; }

void GaugeReader::read_part(std::uint64_t first_site, std::span<double> links) {
  if (!state_->knows_edge) {
    std::vector<double> deciding(description().site_numbers());
    state_->read_part(state_->inspector->first_of_last_slice(), deciding);
    state_->knows_edge = true;
  }
  state_->read_part(first_site, links);
  verify_group();
}

// The last slice is inspected all the same, since that undoes QUDA's sign and finds open boundaries.
void GaugeReader::skim(std::span<double> links) { state_->read_next(links, state_->inspector->first_of_last_slice()); }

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
