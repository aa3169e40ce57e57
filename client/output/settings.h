// The keys that the rows of a scan set, as columns.
#pragma once

#include <string>
#include <vector>

#include "client/analysis/results.h"

namespace quarry::client {

struct Setting {
  std::string key;
  /// The key's value in each row: a string as it is, any other value as JSON, and empty if the row does not set the
  /// key.
  std::vector<std::string> texts;
  /// A value that is not a number is NaN.
  std::vector<double> numbers;
};

/// Returns the keys in the order in which they first appear. A job that is not a scan has none.
std::vector<Setting> settings_of(const Study& study);

/// Such as "generate.beta = 5.7, generate.start = hot", from the set of a ScanRow.
std::string set_text(const std::string& set);

}  // namespace quarry::client
