// Reads HDF5 configurations. Such a file can point to other files, or claim data that it lacks: both are refused.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "kernels/formats/groups.h"
#include "kernels/formats/hdf5_links.h"
#include "kernels/formats/isolation.h"
#include "kernels/formats/scratch_file.h"
#include "kernels/formats/text.h"

namespace quarry::formats {
namespace hdf5 {
namespace {

constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";
/// The library holds a whole chunk in memory.
constexpr double kMostChunkBytes = 256 << 20;
/// Deflate does no better than 1032 to 1.
constexpr double kMostCompression = 1100;
constexpr std::size_t kLongestAttribute = 1 << 17;

auto blaming_the_file(const auto& work) {
  try {
    return work();
  } catch (const LibraryError& error) {
    throw Fault("the HDF5 file is truncated or corrupt: {}", error.what());
  }
}

/// `trial` must make the same calls that the caller is about to make, so that a child meets any crash first.
Node open_file(ByteSource& source, const std::function<void(const Node&)>& trial) {
  const auto open = [&](const std::string& path) {
    vet_hdf5_file(path);
    require_survival([&] { trial(Node::open(path)); });
    return Node::open(path);
  };
  if (const auto path = source.local_path()) return open(*path);
  Node file;
  const ScratchFile copy({}, [&](ScratchFile& scratch, const std::string& path) {
    std::vector<std::byte> chunk;
    for (std::uint64_t done = 0; done < source.size(); done += chunk.size()) {
      chunk.resize(std::min<std::uint64_t>(kChunkBytes, source.size() - done));
      source.read(done, chunk);
      scratch.write(chunk);
    }
    file = open(path);
  });
  return file;
}

Node open_dataset(const Node& file) {
  if (!file.has(kDataset)) {
    throw Fault("not a gauge configuration: the HDF5 file has no dataset /links");
  }
  H5L_info_t link{};
  checked(H5Lget_info(file, kDataset, &link, H5P_DEFAULT));
  if (link.type != H5L_TYPE_HARD) throw Fault("/links is a soft or external link, but must be the dataset itself");
  Node object = file.at(kDataset);
  if (H5Iget_type(object) != H5I_DATASET) throw Fault("/links is not a dataset");
  const Handle layout(H5Dget_create_plist(object));
  if (H5Pget_layout(layout) == H5D_VIRTUAL || checked(H5Pget_external_count(layout)) > 0) {
    throw Fault("/links is virtual or has external storage, but its data must lie in the file itself");
  }
  return object;
}

/// Returns the dataset if it has the attribute, or else the file if that has it, or else null.
const Node* attribute_owner(const Node& file, const Node& dataset, const char* name, H5T_class_t kind) {
  for (const Node* owner : {&dataset, &file}) {
    if (checked(H5Aexists(*owner, name)) == 0) continue;
    const Handle attribute(H5Aopen(*owner, name, H5P_DEFAULT));
    const Handle type(H5Aget_type(attribute));
    if (H5Tget_class(type) != kind || H5Tget_size(type) > kLongestAttribute ||
        H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) {
      throw Fault("the attribute {} must be one {}", name, kind == H5T_STRING ? "short string" : "integer");
    }
    return owner;
  }
  return nullptr;
}

void check_version(const Node& file, const Node& dataset) {
  const Node* owner = attribute_owner(file, dataset, kVersionAttribute, H5T_INTEGER);
  if (owner == nullptr) return;
  const std::int64_t version = owner->integer_attribute(kVersionAttribute);
  if (version > kVersion) throw Fault("the file has version {}, and this program knows {}; upgrade", version, kVersion);
}

int bits_of(hid_t dataset) {
  const Handle type(H5Dget_type(dataset));
  for (const hid_t real : {H5T_IEEE_F64LE, H5T_IEEE_F64BE, H5T_IEEE_F32LE, H5T_IEEE_F32BE}) {
    if (checked(H5Tequal(type, complex_of(real))) > 0) return static_cast<int>(8 * H5Tget_size(real));
  }
  throw Fault("the type of /links must be a compound of r and i, both floats of 32 or of 64 bits");
}

Shape shape_of(const Node& dataset) {
  Shape found = dataset.shape();
  const auto is_extent = [](hsize_t extent) { return extent >= 1 && extent <= std::numeric_limits<int>::max(); };
  if (found.size() != kRank || found[4] != 4 || found[5] != found[6] || !std::ranges::all_of(found, is_extent)) {
    throw Fault("/links has the shape [{}], but must have [nt, nz, ny, nx, 4, N, N]", fmt::join(found, ", "));
  }
  return found;
}

FileGroup group_of(const Node& file, const Node& dataset, int colours, const Expectation& expectation) {
  const Node* owner = attribute_owner(file, dataset, kGroupAttribute, H5T_STRING);
  if (owner == nullptr) return group_with_colours(colours, expectation);
  const std::string name = owner->text_attribute(kGroupAttribute);
  const auto group = group_named(trimmed(name));
  if (!group) throw Fault("the group {} is not supported", excerpt(name));
  if (group->colours != colours) throw Fault("the group is {0}, but the links are {1} by {1}", group->name(), colours);
  return *group;
}

/// The product is taken in floating point, which cannot overflow.
double bytes_of(const Shape& shape, int bits) {
  double bytes = bits / 4.0;
  for (const hsize_t extent : shape) bytes *= static_cast<double>(extent);
  return bytes;
}

/// The library gives zeros for what was never written.
bool is_all_written(hid_t dataset, hid_t layout, const Shape& shape, int bits) {
  if (H5Pget_layout(layout) != H5D_CHUNKED) {
    return static_cast<double>(H5Dget_storage_size(dataset)) == bytes_of(shape, bits);
  }
  std::array<hsize_t, kRank> chunk{};
  if (checked(H5Pget_chunk(layout, kRank, chunk.data())) != kRank || std::ranges::count(chunk, 0) > 0) {
    throw Fault("the chunks of /links do not fit its shape; the file is corrupt");
  }
  if (bytes_of(Shape(chunk.begin(), chunk.end()), bits) > kMostChunkBytes)
    throw Fault("/links has chunks beyond the limit of 256 MiB");
  hsize_t needed = 1;
  for (int axis = 0; axis < kRank; ++axis) needed *= (shape[axis] + chunk[axis] - 1) / chunk[axis];
  hsize_t found = 0;
  checked(H5Dget_num_chunks(dataset, Handle(H5Dget_space(dataset)), &found));
  return found == needed;
}

/// Returns whether the links have a checksum.
bool check_storage(hid_t dataset, const Shape& shape, int bits, std::uint64_t file_bytes) {
  const Handle layout(H5Dget_create_plist(dataset));
  bool has_checksum = false;
  bool is_compressed = false;
  for (int i = 0; i < checked(H5Pget_nfilters(layout)); ++i) {
    const H5Z_filter_t filter = checked(H5Pget_filter2(layout, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr));
    if (filter != H5Z_FILTER_FLETCHER32 && filter != H5Z_FILTER_DEFLATE && filter != H5Z_FILTER_SHUFFLE) {
      throw Fault("/links has the HDF5 filter {}; only gzip, shuffle and fletcher32 are supported", filter);
    }
    has_checksum |= filter == H5Z_FILTER_FLETCHER32;
    is_compressed |= filter == H5Z_FILTER_DEFLATE;
  }
  if (bytes_of(shape, bits) > static_cast<double>(file_bytes) * (is_compressed ? kMostCompression : 1) ||
      !is_all_written(dataset, layout, shape, bits)) {
    throw Fault("wrong length: the file does not hold all the data of /links, whose shape is [{}]",
                fmt::join(shape, ", "));
  }
  return has_checksum;
}

/// An open dataset keeps its file open.
class Stream : public BlockStream {
 public:
  Stream(std::shared_ptr<Node> dataset, const Description& description)
      : dataset_(std::move(dataset)), blocks_(blocks_of_links(description)), piece_(blocks_.reals_per_block()) {}

 private:
  std::span<const double> next_block() override {
    if (is_hdf5_reading_isolated() && !isolated_) {
      isolated_.emplace([&](const ByteSink& send) {
        // The read beyond the last piece fails, and nobody asks for it.
        while (true) send(std::as_bytes(read_piece()));
      });
    }
    return blaming_the_file([&] {
      if (!isolated_) return read_piece();
      isolated_->read(std::as_writable_bytes(std::span(piece_)));
      return std::span<const double>(piece_);
    });
  }

  std::span<const double> read_piece() {
    dataset_->read_block(blocks_.next(), blocks_.block(), piece_);
    return piece_;
  }

  std::shared_ptr<Node> dataset_;
  Blocks blocks_;
  std::vector<double> piece_;
  std::optional<IsolatedReader> isolated_;
};

/// A user block may come first, whose length is a power of two from 512.
bool recognises(std::string_view start) {
  for (std::size_t at = 0; at < start.size(); at = std::max<std::size_t>(512, 2 * at)) {
    if (start.substr(at).starts_with(kSignature)) return true;
  }
  return false;
}

Header header_of(const Node& file, std::uint64_t file_bytes, const Expectation& expectation) {
  const auto dataset = std::make_shared<Node>(open_dataset(file));
  check_version(file, *dataset);
  Description description{.format = "hdf5", .group = {}, .bits = bits_of(*dataset)};
  const Shape shape = shape_of(*dataset);
  const bool has_checksum = check_storage(*dataset, shape, description.bits, file_bytes);
  description.colours = static_cast<int>(shape[5]);
  description.group = group_of(file, *dataset, description.colours, expectation).name();
  for (std::size_t mu = 0; mu < 4; ++mu) description.extents[mu] = static_cast<int>(shape[3 - mu]);
  if (const Node* owner = attribute_owner(file, *dataset, kProvenanceAttribute, H5T_STRING)) {
    description.provenance = parse_provenance(owner->text_attribute(kProvenanceAttribute));
  }
  return {description, {}, has_checksum, [=] { return std::make_unique<Stream>(dataset, description); }};
}

Header read_header(ByteSource& source, std::string_view /*start*/, const Expectation& expectation) {
  const auto read = [&, bytes = source.size()](const Node& file) { return header_of(file, bytes, expectation); };
  return blaming_the_file([&] { return read(open_file(source, read)); });
}

}  // namespace
}  // namespace hdf5

const Format kHdf5 = {"HDF5", hdf5::recognises, hdf5::read_header};

}  // namespace quarry::formats
