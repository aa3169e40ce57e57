// What all transfers between a pool and the coordinator's blobs need.
#pragma once

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "worker/runtime/interruption.h"
#include "worker/runtime/task_run.h"

namespace quarry::worker {

/// Runs `work`, and turns any exception into an Interruption, which is the only kind that reaches the other ranks.
void as_interruptions(const std::string& doing, const auto& work) {
  try {
    work();
  } catch (const Interruption&) {
    throw;
  } catch (const formats::BadFile& fault) {
    throw Interruption(Interruption::Cause::bad_input, fault.what());
  } catch (const std::exception& error) {
    throw Interruption(Interruption::Cause::failed, fmt::format("cannot {}: {}", doing, error.what()));
  }
}

/// Repeats `store` until the coordinator is there to take it. Collective, as `store` is.
void until_stored(const TaskRun& run, const auto& store) {
  for (bool first = true;; first = false) {
    try {
      return store();
    } catch (const Interruption& interruption) {
      if (interruption.cause() != Interruption::Cause::coordinator_away) throw;
      run.comm.agree([&] {
        if (!run.comm.leads()) return;
        if (first) spdlog::warn("waiting to store a field: {}", interruption.what());
        run.coordinator->pause();
      });
    }
  }
}

}  // namespace quarry::worker
