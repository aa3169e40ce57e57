// Checks that the blobs which a request names have been uploaded. Both throw Refusal.
#pragma once

#include <fmt/format.h>

#include <string>

#include "server/refusal.h"
#include "server/store/blob_store.h"
#include "server/store/store.h"

namespace quarry::server {

/// `purpose` says in the message what the blob holds.
inline void require_blob(const BlobStore& blobs, const std::string& blob, const std::string& purpose) {
  if (blobs.has(blob)) return;
  throw Refusal(Code::kFailedPrecondition, fmt::format("blob {} of {} is missing; send it first", blob, purpose));
}

inline void require_files(const BlobStore& blobs, const Files& files) {
  for (const auto& [name, blob] : files) require_blob(blobs, blob, fmt::format("the file {:?}", name));
}

}  // namespace quarry::server
