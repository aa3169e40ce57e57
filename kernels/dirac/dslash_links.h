// A sum of hops along the axes, for fields with one colour vector on a site:
//   (H psi)(x) = sum over terms of V(x) psi(x + d) - B(x)† psi(x - d),
// where B(x) is V(x - d), or its negative. Everything here is collective.
#pragma once

#include <vector>

#include "kernels/field/linear_algebra.h"
#include "kernels/field/sums.h"

namespace quarry {

/// Links in 16 bits act on vectors in single precision.
enum class Storage { float64, float32, fixed16 };

/// Stands for all 2 N^2 reals of a link, whatever N.
inline constexpr int kWholeLink = 18;
/// As in cayley.h.
inline constexpr int kCayleyLink = 9;

struct LinkForm {
  Storage storage = Storage::float64;
  /// Of a unitary link. Fewer are for three colours: kCayleyLink, or 12, 10 or 8 with the determinant beside them.
  int reals = kWholeLink;

  bool operator==(const LinkForm&) const = default;
};

/// out = keep out + own x + hop (H in)
struct Epilogue {
  /// If it is 0, `out` is not read.
  double out_scale = 0;
  /// It may be `out`.
  const Field* x = nullptr;
  Factors x_scale = 0;
  Factors scale = 1;
  RhsMask active = kAllRhs;
  /// Receives |out|^2 for each source.
  const Sums* norms = nullptr;

  [[nodiscard]] Epilogue scaled_by(double factor) const {
    Epilogue scaled = *this;
    for (double& each : scaled.scale.at) each *= factor;
    return scaled;
  }
};

/// It keeps links of its own, with their signs folded in, and reads each once for several sources.
class DslashLinks {
 public:
  static constexpr int kMostTerms = 2 * kDirections;

  enum class Signs {
    /// V has the phase eta, and H is anti-Hermitian.
    staggered,
    /// H is Hermitian.
    laplacian,
    /// V and B as they are, for wilson_dslash.h.
    plain,
  };

  /// The factors that stored links lack.
  struct Scales {
    double unitary = 1, other = 1;
  };

  /// A hop is multiplied by boundary[mu] each time that it crosses the edge in mu. All `terms` must be added before
  /// it is used.
  DslashLinks(const Lattice& lattice, int colours, int terms, Signs signs, const Coordinate& boundary)
      : DslashLinks(lattice, colours, terms, signs, boundary, {}, 0) {}

  /// `links` go from x to x + distance mu. All distances are even, or all are odd.
  void add_term(const Field& links, int mu, int distance);
  /// Says that the links of all terms so far are `size` times a unitary matrix, so that they may be compressed.
  void declare_unitary(double size);

  /// A copy that is rounded or compressed. Both ends of a link are rounded alike, so a staggered H stays exactly
  /// anti-Hermitian.
  [[nodiscard]] DslashLinks in(const LinkForm& form) const;

  [[nodiscard]] const Lattice& lattice() const { return links_.front().lattice(); }
  [[nodiscard]] int colours() const { return colours_; }
  [[nodiscard]] const LinkForm& form() const { return form_; }
  /// V and B of a term lie in this field from first_component() on, for hop_view.h. The unitary terms come first.
  [[nodiscard]] const Field& links(int term) const { return links_.at(field_of(term)); }
  [[nodiscard]] int first_component(int term) const { return field_of(term) == 0 ? numbers_before(term) : 0; }
  [[nodiscard]] int terms() const { return terms_; }
  [[nodiscard]] int unitary_terms() const { return unitary_terms_; }
  [[nodiscard]] const Scales& scales() const { return scales_; }
  /// d and -d of each term.
  [[nodiscard]] const std::vector<Coordinate>& offsets() const { return offsets_; }
  [[nodiscard]] Field quark_field(Sites parity, int sources) const { return {lattice(), parity, colours_, sources}; }

  void apply(Field& out, const Field& in, const Epilogue& epilogue = {}) const;

  /// For each site written, and for flops each source.
  [[nodiscard]] double flops_per_site() const { return 2.0 * colours_ * (4.0 * colours_ * offsets_.size() - 1); }
  [[nodiscard]] double link_bytes_per_site() const {
    return 1.0 * numbers_before(terms_) * complex_bytes(lattice().precision());
  }

 private:
  DslashLinks(const Lattice& lattice, int colours, int terms, Signs signs, const Coordinate& boundary,
              const LinkForm& form, int unitary_terms);

  /// With a field for each term, a HISQ hop is 1% faster on an H100, and takes a quarter longer on Zen 3.
  static int field_of(int term) { return device::is_gpu() ? term : 0; }
  [[nodiscard]] int numbers_before(int term) const;
  [[nodiscard]] int added_terms() const { return static_cast<int>(offsets_.size() / 2); }

  int colours_, terms_;
  Signs signs_;
  Coordinate boundary_;
  LinkForm form_;
  std::vector<Field> links_;
  std::vector<Coordinate> offsets_;
  int unitary_terms_;
  double unitary_size_ = 1;
  Scales scales_;
};

}  // namespace quarry
