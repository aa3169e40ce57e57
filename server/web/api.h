#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

#include "server/web/history.h"
#include "server/web/job_list_cache.h"
#include "server/web/progress_tracker.h"
#include "server/web/query.h"
#include "server/web/survey.h"
#include "server/web/view_cache.h"

namespace quarry::server::web {

/// Answers the requests of the page's scripts. Every answer has a bounded size. Thread-safe.
class Api {
 public:
  explicit Api(Coordinator& coordinator);

  /// Returns JSON. Throws Refusal.
  std::string answer(std::string_view name, const Query& query);

 private:
  using Json = nlohmann::ordered_json;

  /// The jobs in `state` whose name, id or owner matches `find`, from the offset `from`, and the pools from the offset
  /// `pools_from`.
  Json overview(const Query& query);
  /// The job `id` and, if it is a scan, its rows from the offset `from`.
  Json job(const Query& query);
  /// The scan to which the row `id` belongs, and the keys that the scan sets in that row.
  Json row(const Query& query);
  /// The history of the number that `id`, `step`, `observable` and `element` name. It holds the `last` measurements, or
  /// all, of a few streams from the offset `from`.
  Json history(const Query& query);

  Json status_json(const v1::JobStatus& status);

  Coordinator& coordinator_;
  JobListCache job_list_;
  ProgressTracker progress_;
  ViewCache<Survey> surveys_;
  ViewCache<History> histories_;
};

}  // namespace quarry::server::web
