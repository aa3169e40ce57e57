// How a command ends: what it writes and prints, and its exit status.
#pragma once

#include <exception>

#include "client/analysis/report.h"
#include "client/commands/commands.h"

namespace quarry::client {

/// Prints the warnings and any reason why the job did not succeed, and returns the exit status.
ExitStatus verdict_on(const Report& report);

/// Prints the results, and writes them to `folder` unless it is null. The status is the job's.
ExitStatus present(const Study& study, const OutFolder* folder, const Options& options);

/// Like present(), for what a collector has gathered. `fault` is the exception that cut it short, if any.
ExitStatus conclude(Collector& collector, const OutFolder* folder, const std::exception_ptr& fault,
                    const Options& options);

}  // namespace quarry::client
