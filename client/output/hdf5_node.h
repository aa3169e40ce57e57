// The little of HDF5 that results need. Faults throw std::runtime_error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "kernels/formats/hdf5_library.h"

namespace quarry::client::hdf5 {

/// Empty for one element.
using Shape = std::vector<std::size_t>;

/// A file, a group or a dataset. Nothing has a time stamp, so equal data gives equal bytes.
class Node {
 public:
  static Node create(const std::filesystem::path& path);
  static Node open(const std::filesystem::path& path);
  /// Of a new file, which is whole only once this has returned.
  void flush();

  Node add_group(const std::string& name);
  /// Complex numbers take two values each, and become the compound of r and i that h5py knows.
  Node add_reals(const std::string& name, const Shape& shape, std::span<const double> values, bool complex = false);
  /// One variable-length element for each row.
  Node add_ragged(const std::string& name, std::span<const std::vector<double>> rows);
  void add_integers(const std::string& name, std::span<const std::int64_t> values);
  void add_texts(const std::string& name, const Shape& shape, std::span<const char* const> values);
  void set_attribute(const std::string& name, std::int64_t value);
  void set_attribute(const std::string& name, const std::string& value);

  /// Of a group, in the order in which they were added.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] Node at(const std::string& name) const;
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] std::vector<double> reals(bool complex = false) const;
  [[nodiscard]] std::vector<std::vector<double>> ragged() const;
  [[nodiscard]] std::vector<std::int64_t> integers() const;
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] std::int64_t integer_attribute(const std::string& name) const;
  [[nodiscard]] std::string text_attribute(const std::string& name) const;

 private:
  explicit Node(hid_t id) : handle_(id) {}
  Node add_dataset(const std::string& name, const Shape& shape, hid_t type, const void* values);
  void write_attribute(const std::string& name, hid_t type, const void* value);
  void read_attribute(const std::string& name, hid_t type, void* value) const;
  template <class T>
  std::vector<T> read(hid_t type, std::size_t per_element = 1) const;

  formats::hdf5::Handle handle_;
};

}  // namespace quarry::client::hdf5
