#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "quarry/v1/jobs.pb.h"

namespace quarry::server {

/// The folders whose files jobs may read in place. A file's blob is COLLECTION/STAMP/PATH, so that a file which
/// changes is another blob. Nothing outside a folder is reached, even by a link. Thread-safe. Throws Refusal.
class Collections {
 public:
  Collections() = default;
  /// Throws BadInput unless each path is a folder.
  explicit Collections(const std::map<std::string, std::filesystem::path>& folders);

  /// Whether the blob is a file of a collection, as opposed to an upload.
  static bool is_theirs(const std::string& blob) { return blob.find('/') != std::string::npos; }

  [[nodiscard]] v1::ListCollectionResponse list(const v1::ListCollectionRequest& request) const;
  /// The path of a blob, or nothing if its file is gone or has changed.
  [[nodiscard]] std::optional<std::filesystem::path> find(const std::string& blob) const;

 private:
  [[nodiscard]] const std::filesystem::path& folder_of(const std::string& collection) const;
  [[nodiscard]] std::optional<std::string> blob_of(const std::string& collection, const std::string& file) const;

  std::map<std::string, std::filesystem::path> folders_;
};

}  // namespace quarry::server
