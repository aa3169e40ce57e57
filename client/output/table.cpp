#include "client/output/table.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "client/analysis/gamma_method.h"
#include "client/output/text.h"

namespace quarry::client {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t kPageWidth = 100;
constexpr std::size_t kFailuresShown = 5;

/// Lines up the columns. A line's last cell may run on, and widens no column.
std::string aligned(const std::vector<Cells>& lines, std::size_t indent = 0) {
  std::vector<std::size_t> widths;
  for (const Cells& cells : lines) {
    widths.resize(std::max(widths.size(), cells.size()));
    for (std::size_t i = 0; i + 1 < cells.size(); ++i) widths[i] = std::max(widths[i], cells[i].size());
  }
  std::string text;
  for (const Cells& cells : lines) {
    std::string line(indent, ' ');
    for (std::size_t i = 0; i < cells.size(); ++i) line += fmt::format("{:{}}  ", printable(cells[i]), widths[i]);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

Cells elements_of(const ObservableSummary& summary) {
  Cells cells;
  for (std::size_t i = 0; i < summary.mean.size(); ++i) {
    if (summary.series->is_complex() && i % 2 == 1) {
      cells.back() += fmt::format(" {} {}i", summary.mean[i] < 0 ? '-' : '+',
                                  with_error(std::abs(summary.mean[i]), summary.error[i]));
    } else {
      cells.push_back(with_error(summary.mean[i], summary.error[i]));
    }
  }
  return cells;
}

std::string subscript(std::size_t element, const std::vector<std::size_t>& shape) {
  std::string text;
  for (std::size_t axis = shape.size(); axis-- > 0; element /= shape[axis]) {
    text.insert(0, fmt::format("[{}]", element % shape[axis]));
  }
  return text;
}

/// The last index runs along a line, which starts with its first element's subscript and wraps at the page's edge.
std::string array_of(const ObservableSummary& summary) {
  const std::vector<std::size_t>& shape = summary.series->shape;
  const Cells elements = elements_of(summary);
  const std::size_t widest = std::ranges::max_element(elements, {}, &std::string::size)->size();
  const std::size_t margin = 4 + subscript(elements.size() - 1, shape).size();
  const std::size_t across = std::max<std::size_t>(1, (kPageWidth - margin) / (widest + 2));
  std::vector<Cells> lines;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (i % shape.back() % across == 0) lines.push_back({subscript(i, shape)});
    lines.back().push_back(fmt::format("{:{}}", elements[i], widest));
  }
  return aligned(lines, 4);
}

/// For an array or a complex number, the time is that of the slowest element.
std::string remarks_on(const ObservableSummary& summary, std::size_t rows) {
  Cells remarks;
  if (std::ranges::any_of(summary.error, [](double error) { return error > 0; })) {
    remarks.push_back(
        fmt::format("tau_int {}{:.1f}", summary.mean.size() > 1 ? "<= " : "", std::ranges::max(summary.tau_int)));
  }
  if (summary.count < rows) remarks.push_back(fmt::format("on {} of {}", summary.count, rows));
  return fmt::format("{}", fmt::join(remarks, ", "));
}

std::string step_of(const StepSummary& summary, std::size_t rows) {
  double seconds = 0;
  for (const double one : summary.step->seconds) seconds += std::isnan(one) ? 0 : one;
  std::vector<Cells> numbers;
  std::string arrays;
  for (const ObservableSummary& observable : summary.observables) {
    const std::string& name = observable.series->name;
    if (observable.series->shape.empty()) {
      numbers.push_back({name, elements_of(observable).front(), remarks_on(observable, rows)});
    } else {
      arrays += aligned({{name, remarks_on(observable, rows)}}, 2) + array_of(observable);
    }
  }
  return fmt::format("\n{} ({})\n{}{}", printable(summary.step->name), duration_text(seconds), aligned(numbers, 2),
                     arrays);
}

std::string failures_of(const std::vector<Row>& rows) {
  std::vector<Cells> lines;
  std::size_t failed = 0;
  for (const Row& row : rows) {
    if (row.error.empty() || ++failed > kFailuresShown) continue;
    lines.push_back({row.error});
  }
  if (failed == 0) return {};
  if (failed > kFailuresShown) lines.push_back({fmt::format("and {} more", failed - kFailuresShown)});
  return fmt::format("\n{} failed, which may bias the means:\n{}", counted(failed, "configuration"), aligned(lines, 2));
}

std::string share(std::uint64_t done, std::uint64_t total) { return fmt::format("{}/{}", done, total); }

std::string submitted_text(const v1::JobStatus& status) {
  return fmt::format("{:%Y-%m-%d %H:%M}", fmt::localtime(status.submitted()));
}

}  // namespace

std::string results_table(const Results& results, const Summary& summary) {
  const v1::JobStatus& status = results.status;
  const std::size_t rows = results.rows.size();
  const std::string part = rows < status.configurations_total() ? fmt::format("{} of ", rows) : "";
  std::string text =
      printable(fmt::format("{} (job {}): {}, {}{}", status.name(), status.id(),
                            has_ended(status) ? state_name(status.state()) : "unfinished", part,
                            counted(std::max<std::uint64_t>(rows, status.configurations_total()), "configuration")));
  text += '\n';
  for (const StepSummary& step : summary) text += step_of(step, rows);
  if (rows > 1 && rows < kFewestForError) text += fmt::format("\nErrors need {} configurations.\n", kFewestForError);
  return text + failures_of(results.rows);
}

std::string status_table(const v1::JobStatus& status) {
  std::vector<Cells> lines = {{"job", status.id()},
                              {"name", status.name()},
                              {"state", state_name(status.state())},
                              {"submitted", submitted_text(status)},
                              {"configurations", share(status.configurations_done(), status.configurations_total())}};
  if (status.updates_total() > 0) lines.push_back({"updates", share(status.updates_done(), status.updates_total())});
  if (!status.activity().empty()) lines.push_back({"activity", status.activity()});
  if (status.has_failure()) lines.push_back({"error", status.failure().message()});
  return aligned(lines);
}

std::string jobs_table(const std::vector<v1::JobStatus>& jobs) {
  std::vector<Cells> lines = {{"JOB", "NAME", "STATE", "CONFIGURATIONS", "SUBMITTED", "ACTIVITY"}};
  for (const v1::JobStatus& status : jobs) {
    lines.push_back({status.id(), status.name(), state_name(status.state()),
                     share(status.configurations_done(), status.configurations_total()), submitted_text(status),
                     status.activity()});
  }
  return aligned(lines);
}

std::string pools_table(const v1::ListPoolsResponse& pools) {
  std::vector<Cells> lines = {{"POOL", "DEVICE", "RANKS", "THREADS", "GRID", "MEMORY/RANK", "JOB", "MODEL"}};
  for (const v1::PoolStatus& status : pools.pools()) {
    const v1::Pool& pool = status.pool();
    lines.push_back({pool.name(), pool.device() == v1::Pool::DEVICE_CUDA ? "cuda" : "cpu", std::to_string(pool.ranks()),
                     std::to_string(pool.threads()),
                     pool.grid().empty() ? "any" : fmt::format("{}", fmt::join(pool.grid(), ",")),
                     bytes_text(pool.memory_per_rank()), status.job_id().empty() ? "idle" : status.job_id(),
                     pool.platform().device()});
  }
  return aligned(lines);
}

}  // namespace quarry::client
