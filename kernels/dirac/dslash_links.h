// The links of a Dslash, stored as its kernels read them. Collective.
//
// A Dslash is a sum of terms, each of which hops by d and by -d along one axis: four terms for Wilson quarks, and eight
// for HISQ. Each site holds both links of a term, V(x) and B(x) = ±V(x - d), so no link comes from a halo. The
// staggered phases and the boundary's signs are folded into them.
#pragma once

#include <vector>

#include "kernels/field/field.h"

namespace quarry {

/// Links in 16 bits are expanded to single precision.
enum class LinkStorage { float64, float32, fixed16 };

/// This value of LinkFormat::reals means an uncompressed link, with all 2 N^2 reals, whatever N is.
inline constexpr int kWholeLink = 18;
/// This value means the nine reals of Cayley's transform; see cayley.h.
inline constexpr int kCayleyLink = 9;

struct LinkFormat {
  LinkStorage storage = LinkStorage::float64;
  /// The number of reals that are stored for a unitary link. Three colours may be compressed to kCayleyLink reals, or
  /// to 12, 10 or 8 with the determinant beside them.
  int reals = kWholeLink;
  /// Whether an operator on these links acts on vectors in 16 bits. Otherwise they have the links' precision().
  bool has_16_bit_vectors = false;

  [[nodiscard]] Precision precision() const {
    return storage == LinkStorage::float64 ? Precision::float64 : Precision::float32;
  }
  [[nodiscard]] Precision vector_precision() const { return has_16_bit_vectors ? Precision::fixed16 : precision(); }
  /// The links themselves are the same for vectors of either kind.
  [[nodiscard]] LinkFormat of_links() const { return {storage, reals}; }
  constexpr bool operator==(const LinkFormat&) const = default;
};

class DslashLinks {
 public:
  static constexpr int kMaxTerms = 2 * kDirections;

  enum class Signs {
    /// V has the phase eta, and the Dslash is anti-Hermitian.
    staggered,
    /// B is negated, and the Dslash is Hermitian.
    laplacian,
    /// V and B get no signs but the boundary's, as wilson_dslash.h needs.
    plain,
  };

  /// The factors by which the stored links must be multiplied.
  struct Scales {
    double unitary = 1, other = 1;
  };

  /// A link is multiplied by boundary[mu] each time that it crosses the edge in mu. All `terms` must be added before
  /// the links are used.
  DslashLinks(const Lattice& lattice, int colours, int terms, Signs signs, const Coordinate& boundary)
      : DslashLinks(lattice, colours, terms, signs, boundary, {}, 0) {}

  /// `links` go from x to x + distance mu. All distances are even, or all are odd.
  void add_term(const Field& links, int mu, int distance);
  /// Says that the links of all terms so far are `size` times a unitary matrix, so that they may be compressed.
  void declare_unitary(double size);

  /// A rounded or compressed copy. Both ends of a link are rounded alike, so a staggered Dslash stays exactly
  /// anti-Hermitian.
  [[nodiscard]] DslashLinks in(const LinkFormat& format) const;

  [[nodiscard]] const Lattice& lattice() const { return links_.front().lattice(); }
  [[nodiscard]] int colours() const { return colours_; }
  [[nodiscard]] const LinkFormat& format() const { return format_; }
  /// The shape of the colour vectors that these links multiply.
  [[nodiscard]] FieldShape colour_vectors(Sites sites) const {
    return {&lattice(), sites, SiteType::colour_vector(colours_), format_.precision()};
  }

  /// V and B of a term lie in this field, from first_component() on. The unitary terms come first.
  [[nodiscard]] const Field& links(int term) const { return links_.at(field_of(term)); }
  [[nodiscard]] int first_component(int term) const { return field_of(term) == 0 ? numbers_before(term) : 0; }
  [[nodiscard]] int terms() const { return terms_; }
  [[nodiscard]] int unitary_terms() const { return unitary_terms_; }
  [[nodiscard]] const Scales& scales() const { return scales_; }
  /// Returns the offsets d and -d of each term.
  [[nodiscard]] const std::vector<Coordinate>& offsets() const { return offsets_; }

  [[nodiscard]] double bytes_per_site() const {
    return 1.0 * numbers_before(terms_) * complex_bytes(format_.precision());
  }

 private:
  DslashLinks(const Lattice& lattice, int colours, int terms, Signs signs, const Coordinate& boundary,
              const LinkFormat& format, int unitary_terms);

  /// A GPU stores each term in its own field, and a CPU all terms in one. With separate fields a HISQ Dslash is 1%
  /// faster on an H100, but takes a quarter longer on Zen 3.
  static int field_of(int term) { return device::is_gpu() ? term : 0; }
  [[nodiscard]] int numbers_before(int term) const;
  [[nodiscard]] int added_terms() const { return static_cast<int>(offsets_.size() / 2); }

  int colours_, terms_;
  Signs signs_;
  Coordinate boundary_;
  LinkFormat format_;
  std::vector<Field> links_;
  std::vector<Coordinate> offsets_;
  int unitary_terms_;
  double unitary_size_ = 1;
  Scales scales_;
};

}  // namespace quarry
