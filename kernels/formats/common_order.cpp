#include "kernels/formats/common_order.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "kernels/formats/byte_order.h"
#include "kernels/formats/last_row.h"

namespace quarry::formats {
namespace {

std::uint64_t implied_bytes(const Body& body) {
  const auto& extents = body.description.extents;
  std::uint64_t bytes = body.site_bytes();
  for (const int extent : extents) {
    if (extent < 1) throw Fault("the lattice [{}] has an extent below 1", fmt::join(extents, ", "));
    if (__builtin_mul_overflow(bytes, extent, &bytes)) {
      throw Fault("the lattice [{}] is too large for the file's length", fmt::join(extents, ", "));
    }
  }
  return bytes;
}

template <class Real, std::endian Order>
void widen(const std::byte* stored, std::span<double> numbers) {
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = load<Real>(stored + i * sizeof(Real), Order);
}

auto widener(const Body& body) {
  using enum std::endian;
  if (body.description.bits == 32) return body.order == big ? widen<float, big> : widen<float, little>;
  return body.order == big ? widen<double, big> : widen<double, little>;
}

class BodyStream : public LinkStream {
 public:
  BodyStream(ByteSource& source, Body body, std::unique_ptr<Checksum> checksum)
      : source_(source), body_(std::move(body)), checksum_(std::move(checksum)) {}

  void read(std::span<double> links) override {
    const int colours = body_.description.colours;
    const std::size_t link_numbers = 2 * colours * colours;
    const std::size_t stored_numbers = 2 * colours * body_.rows;
    const std::size_t link_bytes = body_.site_bytes() / 4;
    const auto widen_link = widener(body_);
    for (; !links.empty(); links = links.subspan(link_numbers)) {
      if (unread_.empty()) fetch_chunk();
      widen_link(unread_.data(), links.first(stored_numbers));
      if (body_.rows < colours) rebuild_last_row(links.first(link_numbers), colours);
      unread_ = unread_.subspan(link_bytes);
    }
  }

 private:
  void fetch_chunk() {
    const std::uint64_t whole_sites = kChunkBytes - kChunkBytes % body_.site_bytes();
    chunk_.resize(std::min(whole_sites, body_.bytes - fetched_));
    source_.read(body_.offset + fetched_, chunk_);
    fetched_ += chunk_.size();
    if (checksum_) {
      checksum_->add(chunk_);
      if (fetched_ == body_.bytes) checksum_->verify();
    }
    unread_ = chunk_;
  }

  ByteSource& source_;
  Body body_;
  std::unique_ptr<Checksum> checksum_;
  std::vector<std::byte> chunk_;
  std::span<const std::byte> unread_;
  std::uint64_t fetched_ = 0;
};

}  // namespace

std::size_t Body::site_bytes() const { return 4 * rows * description.colours * 2 * (description.bits / 8); }

bool Body::length_fits() const { return implied_bytes(*this) == bytes; }

void Body::check_length() const {
  const std::uint64_t implied = implied_bytes(*this);
  if (implied == bytes) return;
  throw Fault("wrong length: {} links on the lattice [{}] take {} bytes in {} bits, but the file holds {}; {}",
              description.group, fmt::join(description.extents, ", "), implied, description.bits, bytes,
              bytes < implied ? "it is truncated, or its header is wrong" : "its header is wrong, or more follows");
}

std::unique_ptr<LinkStream> stream_body(ByteSource& source, const Body& body, std::unique_ptr<Checksum> checksum) {
  return std::make_unique<BodyStream>(source, body, std::move(checksum));
}

OpenPart parts_of(ByteSource& source, const Body& body) {
  return [&source, body](std::uint64_t first_site, std::uint64_t sites) {
    Body part = body;
    part.offset += first_site * body.site_bytes();
    part.bytes = sites * body.site_bytes();
    return stream_body(source, part, nullptr);
  };
}

}  // namespace quarry::formats
