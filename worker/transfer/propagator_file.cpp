#include "worker/transfer/propagator_file.h"

#include "kernels/field/slabs.h"
#include "worker/transfer/transfer.h"

namespace quarry::worker {
namespace {

constexpr const char* kSaving = "save a propagator";

}  // namespace

PropagatorFile::PropagatorFile(const TaskRun& run, const formats::PropagatorDescription& description) : run_(run) {
  run_.comm.agree([&] {
    if (run_.comm.leads()) as_interruptions(kSaving, [&] { writer_.emplace(description); });
  });
}

void PropagatorFile::add(const Field& propagator) {
  run_.comm.agree([&] {
    gather_slabs({&propagator, 1}, [&](std::span<const double> planes) {
      as_interruptions(kSaving, [&] { writer_->write(planes); });
      run_.note_progress();
    });
  });
}

std::string PropagatorFile::store() {
  std::string blob;
  const auto send = [&] {
    const std::unique_ptr<Upload> upload = run_.coordinator->upload();
    writer_->send_to([&](std::span<const std::byte> bytes) {
      upload->write(bytes);
      run_.note_progress();
    });
    blob = upload->finish();
  };
  until_stored(run_, [&] {
    run_.comm.agree([&] {
      if (run_.comm.leads()) as_interruptions(kSaving, send);
    });
  });
  return blob;
}

}  // namespace quarry::worker
