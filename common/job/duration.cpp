#include "common/job/duration.h"

#include <algorithm>
#include <regex>

#include "common/job/bad_input.h"

namespace quarry {

double parse_duration(const std::string& text) {
  static const std::string kNumber = R"((\d{1,9}(?:\.\d{1,9})?))";
  static const std::regex kUnits(
      "(?:" + kNumber + "d)?(?:" + kNumber + "h)?(?:" + kNumber + "m(?:in)?)?(?:" + kNumber + "s)?", std::regex::icase);
  static const std::regex kClock(R"((?:(\d{1,4})-)?(\d{1,6}):(\d\d):(\d\d))");
  std::smatch parts;
  double seconds = 0;
  if (text.size() < 50 && (std::regex_match(text, parts, kUnits) || std::regex_match(text, parts, kClock))) {
    for (int i = 1; const double unit : {86400, 3600, 60, 1}) {
      if (const auto& part = parts[i++]; part.matched) seconds += unit * std::stod(part);
    }
  }
  // A bare number would be minutes to Slurm, and seconds to others.
  if (seconds <= 0) throw BadInput("expected a time above 0 with its unit, such as 24h, 1h30m, 45s or 12:00:00");
  return seconds;
}

double seconds_until_checkpoint(double limit, double checkpoint_seconds) {
  const double least_margin = std::min(std::max(limit / 20, std::min(limit / 2, 10.0)), 300.0);
  // One checkpoint may have just begun, and the disk may be slower than it was.
  return limit - least_margin - 3 * checkpoint_seconds;
}

}  // namespace quarry
