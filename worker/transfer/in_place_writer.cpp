#include "worker/transfer/in_place_writer.h"

#include "common/rpc/weighted_sum.h"

namespace quarry::worker {

void InPlaceWriter::write(std::uint64_t offset, std::span<const std::byte> bytes) {
  constexpr std::size_t kLeastPieceBytes = 1 << 20;
  if (offset != held_offset_ + held_.size()) {
    hand_on(held_.size());
    held_offset_ = offset;
  }
  held_.insert(held_.end(), bytes.begin(), bytes.end());
  // The weighted sum takes whole words.
  if (held_.size() >= kLeastPieceBytes) hand_on(held_.size() / 8 * 8);
}

std::uint64_t InPlaceWriter::finish() {
  hand_on(held_.size());
  writing_.wait();
  file_.flush();
  return sum_;
}

void InPlaceWriter::hand_on(std::size_t count) {
  const std::vector rest(held_.begin() + static_cast<std::ptrdiff_t>(count), held_.end());
  held_.resize(count);
  sum_ += weighted_sum(held_offset_, held_);
  writing_.give_by_swap(held_offset_, held_);
  held_.assign(rest.begin(), rest.end());
  held_offset_ += count;
}

void InPlaceWriter::put(std::uint64_t offset, std::span<const std::byte> bytes) {
  constexpr std::uint64_t kBytesPerMessage = 32 << 20;
  file_.write(offset, bytes);
  if (offset == whole_up_to_) whole_up_to_ += bytes.size();
  if (upload_ == nullptr || whole_up_to_ < written_.up_to() + kBytesPerMessage) return;
  file_.flush();
  written_.set_up_to(whole_up_to_);
  upload_->start_hashing(written_);
}

}  // namespace quarry::worker
