#include "common/job/history.h"

#include "common/job/step_definition.h"

namespace quarry {

FieldHistory history_before(const v1::Job& job, int step, FieldHistory start) {
  for (int i = 0; i < step; ++i) definition_of(job.step(i)).update_history(job.step(i), start);
  return start;
}

}  // namespace quarry
