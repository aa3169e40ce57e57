#include "worker/transfer/links_hashes.h"

#include "kernels/formats/gauge_writer.h"

namespace quarry::worker {
namespace {

/// Hashes the first row of each link in single precision, because every format preserves that much.
void add_to_fingerprint(Sha256& fingerprint, std::span<const double> links, std::size_t colours) {
  std::vector<float> rows;
  rows.reserve(links.size() / colours);
  for (std::size_t link = 0; link < links.size(); link += 2 * colours * colours) {
    // Adding 0 makes -0 and 0 alike.
    for (const double number : links.subspan(link, 2 * colours)) rows.push_back(static_cast<float>(number) + 0.0F);
  }
  fingerprint.add(std::as_bytes(std::span(rows)));
}

}  // namespace

LinksHashes::LinksHashes(int colours, Wanted wanted) : wanted_(wanted), conveyor_(hashers(colours)) {}

std::vector<Conveyor<double>::Consumer> LinksHashes::hashers(int colours) {
  std::vector<Conveyor<double>::Consumer> all;
  if (wanted_.digest) {
    all.emplace_back([this](std::uint64_t /*offset*/, std::span<const double> links) {
      formats::write_big_endian(links, [this](std::span<const std::byte> bytes) { digest_.add(bytes); });
    });
  }
  if (wanted_.fingerprint) {
    all.emplace_back([this, colours](std::uint64_t /*offset*/, std::span<const double> links) {
      add_to_fingerprint(fingerprint_, links, colours);
    });
  }
  return all;
}

std::string LinksHashes::digest() {
  conveyor_.wait();
  return wanted_.digest ? digest_.finish() : "";
}

std::string LinksHashes::fingerprint() {
  conveyor_.wait();
  return wanted_.fingerprint ? fingerprint_.finish().substr(0, 32) : "";
}

}  // namespace quarry::worker
