// The exit statuses of all of quarry's programs. Users' scripts depend on the numbers.
#pragma once

namespace quarry {

enum ExitStatus {
  kExitDone = 0,
  /// The job failed or was cancelled, or the program met a fault that is not the user's.
  kExitFailed = 1,
  /// A request, an option or an input file is at fault.
  kExitBadInput = 2,
  /// No coordinator answers, or the token may not do this.
  kExitNoServer = 3,
  /// The program stopped at a checkpoint, and the same command resumes. This is EX_TEMPFAIL of sysexits.h.
  kExitRunAgain = 75,
};

}  // namespace quarry
