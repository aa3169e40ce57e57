#include "common/job/spelling.h"
#include "kernels/formats/gauge_writer.h"
#include "worker/steps/step.h"
#include "worker/transfer/links_transfer.h"

namespace quarry::worker {

void run_step(const v1::Save& step, StepContext& context) {
  const std::string name = choice_of(step.format());
  const formats::WritableFormat format = formats::writable_format(name);
  int bits = format.most_bits;
  if (step.has_precision()) bits = step.precision() == v1::Save::PRECISION_SINGLE ? 32 : 64;

  Provenance provenance = context.configuration.provenance();
  note_history(provenance, history_before(context.run.task.job(), context.index, history_in(provenance)));
  const std::string blob = save_links(context.run, context.configuration.links(), provenance, {name, bits});
  if (!context.run.comm.leads()) return;
  v1::SavedFile& file = *context.result.add_files();
  file.set_extension(std::string(format.extension));
  file.set_blob(blob);
}

}  // namespace quarry::worker
