// `quarry plot`
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <iostream>

#include "client/commands/outcome.h"
#include "client/commands/subject.h"
#include "client/commands/values.h"
#include "client/output/json.h"
#include "client/output/text.h"
#include "client/plot/gnuplot.h"
#include "client/plot/panels.h"
#include "common/job/bad_input.h"

namespace quarry::client {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostPanels = 24;

std::optional<std::string> format_of(const fs::path& file) {
  const std::string extension = file.extension();
  return extension.empty() ? std::nullopt : find_picture_format(extension.substr(1));
}

fs::path picture_path(const Options& options, const std::string& job_name) {
  const std::string extension = '.' + options.format.value_or("svg");
  const fs::path named = OutFolder::default_for(job_name).replace_extension(extension);
  if (!options.out) return fs::is_directory(options.subject) ? fs::path(options.subject) / ("plot" + extension) : named;
  const fs::path& out = *options.out;
  if (fs::is_directory(out) || !out.has_extension()) return out / named;
  if (!format_of(out))
    throw BadInput(fmt::format("--out {}: expected a name that ends in .svg or .png, or a folder", out.string()));
  if (options.format && format_of(out) != options.format) {
    throw BadInput(fmt::format("--format {} contradicts --out {}", *options.format, out.string()));
  }
  return out;
}

std::vector<Panel> panels_as_asked(const Report& report, const Options& options) {
  if (!report.study.is_scan() && !options.abscissa.empty()) throw BadInput("--x is for a scan, and this job is none");
  std::vector<Panel> panels = report.study.is_scan() ? scan_panels(report, options.observables, options.abscissa)
                                                     : job_panels(report, options.observables);
  std::erase_if(panels, is_blank);
  if (panels.empty()) {
    throw BadInput(report.study.configurations() == 0 ? "there is nothing to draw: the job has no results yet"
                   : options.observables.empty()
                       ? "there is nothing to draw by default; name something with --observable"
                       : "there is nothing to draw: what --observable names is undefined");
  }
  if (panels.size() > kMostPanels) {
    tell(fmt::format("drawing the first {} of {} panels; --observable picks others", kMostPanels, panels.size()));
    panels.resize(kMostPanels);
  }
  return panels;
}

}  // namespace

ExitStatus plot_results(const Options& options) {
  const Study study = study_as_asked(options);
  const fs::path file = picture_path(options, study.status.name());
  const Report report(study);
  const std::vector<Panel> panels = panels_as_asked(report, options);
  std::error_code error;
  if (file.has_parent_path()) fs::create_directories(file.parent_path(), error);
  if (error) throw BadInput(fmt::format("cannot make the folder {}: {}", file.parent_path().string(), error.message()));
  draw(study.status.name(), panels, format_of(file).value(), file);

  nlohmann::ordered_json json = {{"file", file.string()}, {"warnings", report.warnings}};
  for (const Panel& panel : panels) json["panels"].push_back(panel.title);
  std::cout << (options.json ? document(json) : printable(file.string()) + '\n');
  return verdict_on(report);
}

}  // namespace quarry::client
