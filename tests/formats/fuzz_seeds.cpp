// fuzz_seeds FOLDER writes the first corpus of each parser to FOLDER/PARSER.
#include <fmt/format.h>

#include <fstream>

#include "tests/formats/fuzzing.h"

int main(int argc, char** argv) {
  using namespace quarry::formats::samples;
  if (argc != 2) return 2;
  for (const std::string& format : kFormatNames) {
    const auto folder = std::filesystem::path(argv[1]) / (format == "ildg" || format == "scidac" ? "lime" : format);
    create_directories(folder);
    int count = 0;
    for (const std::string& file : seed_files(format)) {
      std::ofstream(folder / fmt::format("{}.{}", count++, format), std::ios::binary) << file;
    }
  }
}
