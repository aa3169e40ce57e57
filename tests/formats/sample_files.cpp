#include "tests/formats/sample_files.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <complex>
#include <cstring>
#include <random>

namespace quarry::formats::samples {
namespace {

using Complex = std::complex<double>;

std::string bytes_of(std::uint64_t word, int bytes, bool little = false) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(word >> (8 * i));
  if (!little) std::ranges::reverse(text);
  return text;
}

std::vector<std::uint32_t> words_of(const std::string& data, bool little) {
  std::vector<std::uint32_t> words(data.size() / 4);
  for (std::size_t i = 0; i < data.size(); ++i) {
    words[i / 4] |= std::uint32_t{static_cast<unsigned char>(data[i])} << (8 * (little ? i % 4 : 3 - i % 4));
  }
  return words;
}

std::array<std::uint32_t, 2> rotated_sums(const std::vector<std::uint32_t>& words) {
  std::array<std::uint32_t, 2> sums{};
  for (std::size_t i = 0; i < words.size(); ++i) {
    sums[0] ^= std::rotl(words[i], static_cast<int>(i % 29));
    sums[1] ^= std::rotl(words[i], static_cast<int>(i % 31));
  }
  return sums;
}

/// A product of SU(2) rotations of neighbouring rows.
std::vector<Complex> random_matrix(int n, std::mt19937& random) {
  std::uniform_real_distribution<double> angle(-3, 3);
  if (n == 1) return {std::polar(1.0, angle(random))};
  std::vector<Complex> u(n * n);
  for (int i = 0; i < n; ++i) u[i * n + i] = 1;
  for (int turn = 0; turn < n * (n - 1); ++turn) {
    const double theta = angle(random);
    const Complex a = std::cos(theta) * std::polar(1.0, angle(random));
    const Complex b = std::sin(theta) * std::polar(1.0, angle(random));
    Complex* row = &u[turn % (n - 1) * n];
    for (int j = 0; j < n; ++j) {
      const Complex upper = row[j];
      row[j] = a * upper + b * row[n + j];
      row[n + j] = std::conj(a) * row[n + j] - std::conj(b) * upper;
    }
  }
  return u;
}

}  // namespace

Links random_links(int colours, const std::array<int, 4>& extents) {
  std::mt19937 random(colours);
  Links links{colours, extents, {}};
  for (int link = 0; link < 4 * extents[0] * extents[1] * extents[2] * extents[3]; ++link) {
    for (const Complex z : random_matrix(colours, random))
      links.numbers.insert(links.numbers.end(), {z.real(), z.imag()});
  }
  return links;
}

std::vector<double> rounded(std::vector<double> numbers) {
  for (double& number : numbers) number = static_cast<float>(number);
  return numbers;
}

std::string encode(const Links& links, const Storage& storage) {
  const std::size_t n = links.colours;
  std::string data;
  for (std::size_t i = 0; i < links.numbers.size(); ++i) {
    if (storage.drops_row && i / (2 * n) % n == n - 1) continue;
    const double number = links.numbers[i];
    data += storage.bits == 64 ? bytes_of(std::bit_cast<std::uint64_t>(number), 8, storage.little)
                               : bytes_of(std::bit_cast<std::uint32_t>(static_cast<float>(number)), 4, storage.little);
  }
  return data;
}

std::string milc_file(const Links& links, bool little) {
  const std::string data = encode(links, {.bits = 32, .little = little});
  std::string header = bytes_of(20103, 4, little);
  for (const int extent : links.extents) header += bytes_of(extent, 4, little);
  header.resize(88);
  for (const std::uint32_t sum : rotated_sums(words_of(data, little))) header += bytes_of(sum, 4, little);
  return header + data;
}

std::string nersc_file(const Links& links, const std::string& keys, const Storage& storage) {
  const std::string data = encode(links, storage);
  std::uint32_t sum = 0;
  for (const std::uint32_t word : words_of(data, storage.little)) sum += word;
  std::string header = "BEGIN_HEADER\n" + keys + "\n";
  for (int mu = 0; mu < 4; ++mu) header += fmt::format("DIMENSION_{} = {}\n", mu + 1, links.extents[mu]);
  return header + fmt::format("CHECKSUM = {:x}\nEND_HEADER\n", sum) + data;
}

std::string lime_record(const std::string& type, const std::string& data) {
  std::string record = bytes_of(0x456789AB, 4) + bytes_of(1, 2) + bytes_of(0, 2) + bytes_of(data.size(), 8) + type;
  record.resize(144);
  return record + data + std::string((8 - data.size() % 8) % 8, '\0');
}

std::string ildg_format(const Links& links, const std::string& tags) {
  const auto& [x, y, z, t] = links.extents;
  return lime_record(
      "ildg-format",
      fmt::format("<ildgFormat>{}<lx>{}</lx><ly>{}</ly><lz>{}</lz><lt>{}</lt></ildgFormat>", tags, x, y, z, t));
}

std::array<std::uint32_t, 2> scidac_sums(const std::string& data, std::size_t sites) {
  const std::size_t site_bytes = data.size() / sites;
  std::vector<std::uint32_t> crcs;
  for (std::size_t at = 0; at < data.size(); at += site_bytes) {
    crcs.push_back(crc32_z(0, reinterpret_cast<const Bytef*>(&data[at]), site_bytes));
  }
  return rotated_sums(crcs);
}

std::string scidac_checksum(const std::string& data, std::size_t sites) {
  const auto [a, b] = scidac_sums(data, sites);
  return lime_record("scidac-checksum", fmt::format("<suma>{:x}</suma><sumb>{:x}</sumb>", a, b));
}

std::string ildg_file(const Links& links) {
  const std::string data = encode(links);
  return ildg_format(links, fmt::format("<field>su{}gauge</field><precision>64</precision>", links.colours)) +
         lime_record("ildg-binary-data", data) + scidac_checksum(data, links.sites());
}

void MemorySource::read(std::uint64_t offset, std::span<std::byte> bytes) {
  if (offset > size() || bytes.size() > size() - offset) throw std::out_of_range("a read outside the file");
  std::memcpy(bytes.data(), &bytes_[offset], bytes.size());
  read_sizes.push_back(bytes.size());
}

Description describe(const std::string& file, const Expectation& expectation) {
  MemorySource source(file);
  return GaugeReader(source, "sample", expectation).description();
}

std::vector<double> read_links(const std::string& file, const Expectation& expectation) {
  MemorySource source(file);
  GaugeReader reader(source, "sample", expectation);
  const auto& [x, y, z, t] = reader.description().extents;
  const std::size_t site = 8 * reader.description().colours * reader.description().colours;
  std::vector<double> numbers(site * x * y * z * t);
  for (std::size_t at = 0; at < numbers.size(); at += 5 * site) {
    reader.read(std::span(numbers).subspan(at, std::min(5 * site, numbers.size() - at)));
  }
  return numbers;
}

std::string refusal(const std::string& file, const Expectation& expectation) {
  try {
    read_links(file, expectation);
  } catch (const BadFile& fault) {
    return fault.what();
  }
  return "accepted";
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace quarry::formats::samples
