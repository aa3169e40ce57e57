// What a field holds on each site, for one right-hand side.
#pragma once

namespace quarry {

inline constexpr int kSpins = 4;

class SiteType {
 public:
  enum class Kind { numbers, colour_vector, spinor, colour_matrix, algebra, clover };

  /// Complex numbers without colour, such as a density or encoded links.
  static SiteType numbers(int count) { return {Kind::numbers, 0, count}; }
  /// A staggered quark.
  static SiteType colour_vector(int colours) { return {Kind::colour_vector, colours, colours}; }
  /// A Wilson-type quark as [s][spin][colour], where s counts the slices of a fifth dimension.
  static SiteType spinor(int colours, int slices = 1) { return {Kind::spinor, colours, slices * kSpins * colours}; }
  /// `count` matrices, each as [row][column].
  static SiteType colour_matrix(int colours, int count = 1) {
    return {Kind::colour_matrix, colours, count * colours * colours};
  }
  /// An element of the Lie algebra, with two real coordinates in each number; see gauge/algebra.h.
  static SiteType algebra(int colours, int generators) { return {Kind::algebra, colours, (generators + 1) / 2}; }
  /// A Hermitian matrix of 2N x 2N numbers for each chirality, in 4 N^2 reals each; see dirac/clover_view.h.
  static SiteType clover(int colours) { return {Kind::clover, colours, 4 * colours * colours}; }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] int colours() const { return colours_; }
  /// The count of complex numbers.
  [[nodiscard]] int components() const { return components_; }
  /// The extent of a spinor's fifth dimension.
  [[nodiscard]] int slices() const { return components_ / (kSpins * colours_); }

  bool operator==(const SiteType&) const = default;

 private:
  SiteType(Kind kind, int colours, int components) : kind_(kind), colours_(colours), components_(components) {}

  Kind kind_;
  int colours_;
  int components_;
};

}  // namespace quarry
