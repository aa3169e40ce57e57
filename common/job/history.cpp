#include "common/job/history.h"

#include "common/job/named_fields.h"
#include "common/job/step_definition.h"

namespace quarry {

FieldHistory history_before(const v1::Job& job, int step, FieldHistory start) {
  for (const int maker : makers_of(job, step, step < job.step_size() ? field_seen_by(job.step(step)) : "")) {
    definition_of(job.step(maker)).update_history(job.step(maker), start);
  }
  return start;
}

}  // namespace quarry
