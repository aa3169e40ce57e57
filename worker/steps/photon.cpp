#include "kernels/gauge/photon.h"

#include "kernels/field/slabs.h"
#include "kernels/formats/photon_reader.h"
#include "worker/steps/keys.h"
#include "worker/steps/step.h"
#include "worker/transfer/blob_source.h"
#include "worker/transfer/transfer.h"

namespace quarry::worker {
namespace {

Field load_photon(const TaskRun& run, const std::string& name) {
  Field photon = photon_field(run.lattice);
  std::optional<BlobSource> source;
  std::optional<formats::PhotonReader> reader;
  run.comm.agree([&] {
    scatter_slabs({&photon, 1}, [&](std::span<double> numbers) {
      as_interruptions("read " + name, [&] {
        if (!reader) reader.emplace(source.emplace(run, run.task.step_files().at(name)), name, run.lattice.extents());
        reader->read(numbers);
      });
    });
  });
  return photon;
}

}  // namespace

void run_step(const v1::Photon& step, StepContext& context) {
  context.quarks.set_photon(
      step.has_file() ? load_photon(context.run, step.file())
                      : draw_photon(context.run.lattice, step_key(context.configuration.identity(), step.seed())));
}

}  // namespace quarry::worker
