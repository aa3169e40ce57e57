// libFuzzer's entry for one parser: the Format that QUARRY_FUZZED names. The script `fuzz` builds it for each.
#include "kernels/formats/format.h"
#include "tests/formats/fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace quarry::formats;
  constexpr int kNotForTheCorpus = -1;
  const std::string file(reinterpret_cast<const char*>(data), size);
  if (!QUARRY_FUZZED.recognises(file)) return kNotForTheCorpus;
  if (!samples::is_accepted(file)) samples::is_accepted(file, {"SU(3)", samples::kSeedExtents});
  return 0;
}
