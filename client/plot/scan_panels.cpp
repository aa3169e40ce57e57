#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "client/analysis/columns.h"
#include "client/output/settings.h"
#include "client/plot/panels.h"
#include "common/job/bad_input.h"

namespace quarry::client {
namespace {

bool is_numeric(const Setting& setting) {
  return std::ranges::all_of(setting.numbers, [](double number) { return !std::isnan(number); });
}

bool varies(const Setting& setting) {
  return std::ranges::adjacent_find(setting.texts, std::not_equal_to()) != setting.texts.end();
}

Setting abscissa_of(const Study& scan, const std::vector<Setting>& settings, const std::string& typed) {
  if (!typed.empty()) {
    std::vector<std::string> keys;
    for (const Setting& setting : settings) {
      if (setting.key == typed || setting.key.ends_with('.' + typed)) return setting;
      keys.push_back(setting.key);
    }
    throw BadInput(fmt::format("--x {}: the scan's keys are {}", typed, fmt::join(keys, ", ")));
  }
  auto found = std::ranges::find_if(settings, [](const Setting& one) { return varies(one) && is_numeric(one); });
  if (found == settings.end()) found = std::ranges::find_if(settings, varies);
  if (found != settings.end()) return *found;
  Setting places{"row", {}, {}};
  for (std::size_t row = 0; row < scan.jobs.size(); ++row) {
    places.texts.push_back(std::to_string(row));
    places.numbers.push_back(row);
  }
  return places;
}

/// The place of each row along the axis. Values that are no numbers are counted, and give `names`.
std::vector<double> positions_along(const Setting& abscissa, std::vector<std::string>& names) {
  if (is_numeric(abscissa)) return abscissa.numbers;
  std::vector<double> positions;
  for (const std::string& text : abscissa.texts) {
    const std::string name = text.empty() ? "(not set)" : text;
    if (std::ranges::count(names, name) == 0) names.push_back(name);
    positions.push_back(std::ranges::find(names, name) - names.begin());
  }
  return positions;
}

/// The curve of each row. A key that only follows the abscissa, as a tuned mass does, makes no curves of its own.
std::vector<std::string> curve_labels(const std::vector<Setting>& settings, const std::vector<double>& x) {
  std::vector<std::string> labels(x.size());
  for (const Setting& setting : settings) {
    std::map<double, std::string> at_x;
    bool follows = true;
    for (std::size_t row = 0; row < x.size(); ++row) {
      follows &= at_x.emplace(x[row], setting.texts[row]).first->second == setting.texts[row];
    }
    if (follows) continue;
    for (std::size_t row = 0; row < x.size(); ++row) {
      if (setting.texts[row].empty()) continue;
      labels[row] += fmt::format("{}{} = {}", labels[row].empty() ? "" : ", ", setting.key, setting.texts[row]);
    }
  }
  return labels;
}

}  // namespace

std::vector<Panel> scan_panels(const Report& report, const std::vector<std::string>& names,
                               const std::string& abscissa) {
  const std::vector<Setting> settings = settings_of(report.study);
  const Setting along = abscissa_of(report.study, settings, abscissa);
  std::vector<std::string> x_names;
  const std::vector<double> x = positions_along(along, x_names);
  const std::vector<std::string> labels = curve_labels(settings, x);

  std::vector<Panel> panels;
  for (const Column& column : columns_of(report.summaries, names, Otherwise::kHeadlines)) {
    Panel panel{column.full_name(), along.key, column.name, false, {}, x_names};
    for (std::size_t row = 0; row < x.size(); ++row) {
      auto curve = std::ranges::find(panel.curves, labels[row], &Curve::label);
      if (curve == panel.curves.end()) {
        curve = panel.curves.insert(
            curve, {labels[row], x_names.empty() ? Curve::Style::kJoinedPoints : Curve::Style::kPoints});
      }
      curve->points.push_back({x[row], column.rows[row].mean, column.rows[row].error});
    }
    for (Curve& curve : panel.curves) std::ranges::stable_sort(curve.points, {}, &Point::x);
    panels.push_back(std::move(panel));
  }
  return panels;
}

}  // namespace quarry::client
