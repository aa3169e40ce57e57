#include "kernels/formats/hdf5_output.h"

namespace quarry::formats::hdf5 {
namespace {

void write_attribute(hid_t owner, const char* name, const std::vector<hsize_t>& shape, hid_t file_type,
                     hid_t memory_type, const void* values) {
  const Handle attribute(H5Acreate2(owner, name, file_type, space_of(shape), H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, memory_type, values));
}

}  // namespace

Handle create_file(const std::string& path) {
  const Handle access = file_access();
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  return Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, timeless(H5P_FILE_CREATE), access));
}

Handle create_dataset(hid_t file, const char* name, int bits, std::span<const hsize_t> shape,
                      std::span<const hsize_t> chunk) {
  const Handle layout = timeless(H5P_DATASET_CREATE);
  checked(H5Pset_chunk(layout, static_cast<int>(chunk.size()), chunk.data()));
  checked(H5Pset_fletcher32(layout));
  return Handle(H5Dcreate2(file, name, complex_of(bits == 32 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE), space_of(shape),
                           H5P_DEFAULT, layout, H5P_DEFAULT));
}

void set_attribute(hid_t owner, const char* name, const std::string& text) {
  // A string of variable length would lie in a heap that has no checksum.
  const Handle type = text_type(text.size() + 1, H5T_CSET_ASCII);
  write_attribute(owner, name, {}, type, type, text.c_str());
}

void set_attribute(hid_t owner, const char* name, const std::vector<hsize_t>& shape,
                   std::span<const std::int64_t> values) {
  write_attribute(owner, name, shape, H5T_STD_I64LE, H5T_NATIVE_INT64, values.data());
}

void set_attribute(hid_t owner, const char* name, const std::vector<double>& values) {
  write_attribute(owner, name, {values.size()}, H5T_IEEE_F64LE, H5T_NATIVE_DOUBLE, values.data());
}

}  // namespace quarry::formats::hdf5
