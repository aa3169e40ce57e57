#pragma once

#include <gtest/gtest.h>

#include "client/service/load_job.h"
#include "common/job/bad_input.h"
#include "tests/formats/scratch_folder.h"

namespace quarry::client {

/// Loads texts as job.toml in a folder of their own.
class TypedJobs : public testing::Test {
 protected:
  LoadedJob load(const std::string& text, const std::vector<std::string>& overrides = {}) {
    return load_job(job_text_in(folder.write("job.toml", text), overrides));
  }

  /// The message of BadInput, less the folder in front, or "accepted".
  std::string refusal(const std::string& text, const std::vector<std::string>& overrides = {}) {
    try {
      load(text, overrides);
    } catch (const BadInput& fault) {
      const std::string message = fault.what();
      const std::string prefix = folder.path() / "";
      return message.substr(message.starts_with(prefix) ? prefix.size() : 0);
    }
    return "accepted";
  }

  formats::samples::ScratchFolder folder;
};

}  // namespace quarry::client
