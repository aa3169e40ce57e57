// The queries of the live page.
#include "server/store/store.h"

namespace quarry::server {

std::map<std::uint64_t, std::string> Store::raw_results_after(JobNumber job, std::uint64_t event) {
  constexpr std::size_t kEnoughBytes = std::size_t{1} << 18;
  std::map<std::uint64_t, std::string> results;
  auto rows =
      database_.query("SELECT event, result FROM results WHERE job = ? AND event > ? ORDER BY event", job, event);
  for (std::size_t bytes = 0; bytes < kEnoughBytes && rows.next();) {
    bytes += (results[rows.integer(0)] = rows.text(1)).size();
  }
  return results;
}

std::vector<v1::Failure> Store::failures(JobNumber job, int most) {
  std::vector<v1::Failure> failures;
  auto rows = database_.query("SELECT failure FROM failures WHERE job = ? ORDER BY number LIMIT ?", job, most);
  while (rows.next()) rows.parse(0, failures.emplace_back());
  return failures;
}

}  // namespace quarry::server
