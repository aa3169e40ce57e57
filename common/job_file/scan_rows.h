// The [[scan]] rows of a job file. Faults throw BadInput, and name their place.
#pragma once

#include <toml++/toml.h>

#include <string>
#include <vector>

namespace quarry {

/// The keys that one row overrides, in the order in which they were typed.
class RowOverrides {
 public:
  explicit RowOverrides(const toml::table& row);

  void apply_to(toml::table& job) const;
  /// Refuses a --set that the row would undo.
  void require_apart_from(const std::vector<std::string>& assignments) const;
  /// Returns the JSON for ScanRow.set.
  [[nodiscard]] std::string as_json() const;

 private:
  struct Entry {
    std::string key;
    const toml::node* value;
    toml::source_region source;
  };

  void gather(const toml::table& table, const std::string& prefix);

  std::vector<Entry> entries_;
};

/// Removes the rows from a job's table, and returns them. Each is a table.
toml::array take_scan(toml::table& job);

}  // namespace quarry
