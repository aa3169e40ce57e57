// Makes the links of a DslashLinks.
#include <algorithm>

#include "kernels/dirac/link_code.h"
#include "kernels/dirac/link_signs.h"
#include "kernels/field/linear_algebra.h"
#include "kernels/gauge/links_view.h"

namespace quarry {
namespace {

template <int N>
void fold_links(Field& pairs, int part, const Field& links, int mu, int distance, double boundary,
                DslashLinks::Signs signs) {
  const bool staggered = signs == DslashLinks::Signs::staggered;
  Stencil stencil(links);
  const auto out = view<Matrix<N>>(pairs);
  const auto here = view<Matrix<N>>(links);
  const auto behind = stencil.read<Matrix<N>>(links, step(mu, -distance));
  const auto sites = view_sites(links);
  const double length = distance;
  stencil.for_each_pack(
      1, SITE_LAMBDA(unsigned pack, unsigned) {
        const Doubles eta = staggered ? staggered_phase(sites, pack, mu) : splat(1);
        const Doubles x = sites.coordinate(pack, mu);
        const Doubles back = signs == DslashLinks::Signs::laplacian ? -eta : eta;
        out.store(scaled(eta * edge_sign(x + length, sites.extents[mu], boundary), here.load(pack)), pack, 0, part);
        out.store(scaled(back * edge_sign(x - length, sites.extents[mu], boundary), behind.load(pack)), pack, 0,
                  part + 1);
      });
}

template <int Reals, int Numbers>
SITE void encode(ColourVector<Numbers, Doubles>& pair, int end, const Matrix<3>& link) {
  if constexpr (Reals == kCayleyLink) {
    const CayleyCode<Doubles> code = cayley_code(link);
    UNROLL for (int c = 0; c < Numbers; ++c)(end == 0 ? pair.at[c].re : pair.at[c].im) = code.at[c];
  } else {
    const auto code = compressed<Reals>(link);
    UNROLL for (int c = 0; c < Numbers / 2; ++c) pair.at[end * Numbers / 2 + c] = code.at[c];
  }
}

template <int Reals>
Field compress_links(const Field& pairs, double size) {
  Field codes(pairs.shape().of(SiteType::numbers(kPairNumbers<3, LinkStorage::float64, Reals>)));
  const auto in = view<Matrix<3>>(pairs);
  const auto out = view<Complex<>>(codes);
  for_each_pack(
      pairs.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        ColourVector<kPairNumbers<3, LinkStorage::float64, Reals>, Doubles> pair;
        ROLLED for (int end = 0; end < 2; ++end)
            encode<Reals>(pair, end, scaled(splat(1 / size), in.load(pack, 0, end)));
        UNROLL for (int c = 0; c < View<decltype(pair)>::kComponents; ++c) out.store(pair.at[c], pack, 0, c);
      });
  return codes;
}

Field pairs_of(const DslashLinks& exact, int term) {
  Field pairs(exact.lattice(), Sites::all, SiteType::colour_matrix(exact.colours(), 2));
  copy_components(pairs, {}, exact.links(term), {.component = exact.first_component(term)}, 1, pairs.components());
  return pairs;
}

/// Returns a bound a little above the size of every real in the terms from `first` up to, but not including, `end`. It
/// comes from a sum of high powers, which has the same bits on any grid, as every global sum has.
double bound_of(const DslashLinks& exact, int first, int end) {
  if (first == end) return 1;
  constexpr int kSquarings = 7;
  const Lattice& lattice = exact.lattice();
  const double typical = std::sqrt(norm2(pairs_of(exact, first)).front() / lattice.volume()) + 1e-30;
  const Sums sums(exact.links(first), 1);
  const auto total = view(sums);
  const unsigned link_numbers = exact.colours() * exact.colours();
  for (int term = first; term < end; ++term) {
    const auto in = view<Complex<>>(exact.links(term));
    const unsigned start = exact.first_component(term);
    for_each_pack(
        exact.links(term).packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
          Doubles largest{};
          // Only V is read, because B is another site's V.
          for (unsigned c = 0; c < link_numbers; ++c) {
            const Complex<> z = in.load(pack, 0, start + c);
            largest = z.re * z.re > largest ? z.re * z.re : largest;
            largest = z.im * z.im > largest ? z.im * z.im : largest;
          }
          largest *= 1 / (typical * typical);
          UNROLL for (int i = 1; i < kSquarings; ++i) largest *= largest;
          total.add(0, largest);
        });
  }
  return typical * std::pow(sums.totals().front() + 1e-200, 1.0 / (1 << kSquarings));
}

Field in_16_bits(const Field& pairs, double bound) {
  const unsigned numbers = pairs.components() / 2;
  Field words(pairs.shape().of(SiteType::numbers(static_cast<int>(numbers))));
  const auto in = view<Complex<Floats>>(pairs);
  const auto out = view<Complex<Floats>>(words);
  for_each_pack(
      pairs.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        const Floats scale = splat<Floats>(1 / bound);
        for (unsigned c = 0; c < numbers; ++c) {
          out.store({fixed_word(scale * in.load(pack, 0, c)), fixed_word(scale * in.load(pack, 0, numbers + c))}, pack,
                    0, c);
        }
      });
  return words;
}

Field in_cayley_words(const Field& codes) {
  Field words(codes.shape().of(SiteType::numbers(CayleyWords::kWords)));
  const auto in = view<Complex<Floats>>(codes);
  const auto out = view<Complex<Floats>>(words);
  for_each_pack(
      codes.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        CayleyCode<Floats> forward;
        CayleyCode<Floats> back;
        UNROLL for (int c = 0; c < kCayleyLink; ++c) {
          forward.at[c] = in.load(pack, 0, c).re;
          back.at[c] = in.load(pack, 0, c).im;
        }
        const CayleyWords v = fixed_words(forward);
        const CayleyWords b = fixed_words(back);
        UNROLL for (int c = 0; c < CayleyWords::kWords; ++c) out.store({v.at[c], b.at[c]}, pack, 0, c);
      });
  return words;
}

/// Converts pairs of links to a format. They are divided by `size` if the format is compressed or has 16 bits.
Field in_format(Field pairs, const LinkFormat& format, double size) {
  const bool is_whole = format.reals == kWholeLink;
  if (!is_whole)
    with_compression<12, 10, kCayleyLink, 8>(format.reals,
                                             [&](auto reals) { pairs = compress_links<reals>(pairs, size); });
  if (format.storage == LinkStorage::float64) return pairs;
  pairs = pairs.copy_in(Precision::float32);
  if (format.storage == LinkStorage::float32) return pairs;
  return format.reals == kCayleyLink ? in_cayley_words(pairs) : in_16_bits(pairs, is_whole ? size : 1);
}

}  // namespace

DslashLinks::DslashLinks(const Lattice& lattice, int colours, int terms, Signs signs, const Coordinate& boundary,
                         const LinkFormat& format, int unitary_terms)
    : colours_(colours),
      terms_(terms),
      signs_(signs),
      boundary_(boundary),
      format_(format),
      unitary_terms_(unitary_terms) {
  std::vector<int> components(field_of(terms - 1) + 1);
  for (int term = 0; term < terms; ++term)
    components[field_of(term)] += numbers_before(term + 1) - numbers_before(term);
  for (const int count : components) {
    links_.emplace_back(FieldShape{&lattice, Sites::all, SiteType::numbers(count), format.precision()});
  }
}

void DslashLinks::add_term(const Field& links, int mu, int distance) {
  const int term = added_terms();
  if (term == terms_) throw std::logic_error("a Dslash was given more terms than it has room for");
  offsets_.insert(offsets_.end(), {step(mu, distance), step(mu, -distance)});
  with_quark_colours(colours_, [&](auto n) {
    fold_links<n>(links_[field_of(term)], first_component(term) / (n * n), links, mu, distance, boundary_[mu], signs_);
  });
}

void DslashLinks::declare_unitary(double size) {
  unitary_terms_ = added_terms();
  unitary_size_ = size;
}

int DslashLinks::numbers_before(int term) const {
  const int unitary = std::min(term, unitary_terms_);
  return unitary * pair_numbers(colours_, format_) + (term - unitary) * pair_numbers(colours_, {format_.storage});
}

DslashLinks DslashLinks::in(const LinkFormat& format) const {
  if (format_ != LinkFormat{} || (format.reals != kWholeLink && colours_ != 3)) {
    throw std::invalid_argument("only whole SU(3) links in double precision can be compressed");
  }
  DslashLinks copy(lattice(), colours_, terms_, signs_, boundary_, format, unitary_terms_);
  copy.offsets_ = offsets_;
  const auto convert = [&](int first, int end, int reals) {
    const bool is_scaled = format.storage == LinkStorage::fixed16 && reals == kWholeLink;
    const double plain_size = reals == kWholeLink ? 1 : unitary_size_;
    const double size = is_scaled ? bound_of(*this, first, end) : plain_size;
    for (int term = first; term < end; ++term) {
      const Field pairs = in_format(pairs_of(*this, term), {format.storage, reals}, size);
      copy_components(copy.links_[field_of(term)], {.component = copy.first_component(term)}, pairs, {}, 1,
                      pairs.components());
    }
    return is_scaled ? size / kFixedOne : size;
  };
  copy.scales_.unitary = convert(0, unitary_terms_, format.reals);
  copy.scales_.other = convert(unitary_terms_, terms_, kWholeLink);
  return copy;
}

}  // namespace quarry
