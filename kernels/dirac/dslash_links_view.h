// The view through which a Dslash kernel reads a DslashLinks.
#pragma once

#include "kernels/dirac/link_code.h"
#include "kernels/gauge/links_view.h"

namespace quarry {

/// With `Once`, links are the first data to be evicted from a GPU's caches, which leaves room there for the vectors.
template <int N, LinkStorage Storage, bool Once = false>
class DslashLinksView {
 public:
  using P = std::conditional_t<Storage == LinkStorage::float64, Doubles, Floats>;

  explicit DslashLinksView(const DslashLinks& links) {
    for (int term = 0; term < links.terms(); ++term) {
      pairs_.at(term) = view<Complex<P>>(links.links(term));
      pairs_[term].data += links.first_component(term) * kInterleaved;
    }
  }

  /// Calls use(V, B) for a term that is stored with `Reals` reals. The caller must still apply the factor from
  /// DslashLinks::scales().
  template <int Reals, class Use>
  SITE void with_links(unsigned pack, int term, const Use& use) const {
    using Code = LinkCode<N, Reals, P>;
    if constexpr (Reals == kCayleyLink || Storage == LinkStorage::fixed16) {
      const auto& pair = load<ColourVector<kPairNumbers<N, Storage, Reals>, P>>(pack, term, 0);
      use(unpacked<Reals, &Complex<P>::re>(pair), unpacked<Reals, &Complex<P>::im>(pair));
    } else if constexpr (Reals == kWholeLink) {
      use(load<Matrix<N, P>>(pack, term, 0), load<Matrix<N, P>>(pack, term, 1));
    } else {
      const Code& forward = load<Code>(pack, term, 0);
      const Code& back = load<Code>(pack, term, 1);
      use(expanded<N, Reals, P>(forward), expanded<N, Reals, P>(back));
    }
  }

  /// Returns a view of the next pack's links of a term, to prefetch. A CPU's hardware prefetcher does not keep up with
  /// them.
  template <int Reals>
  SITE auto coming(unsigned pack, int term) const {
    using Pair = ColourVector<kPairNumbers<N, Storage, Reals>, P>;
    return View<Pair>::at(pairs<Pair>(term).address(pack + 1, 0, 0));
  }

 private:
  template <int Reals, P Complex<P>::* End, int Numbers>
  SITE static Matrix<N, P> unpacked(const ColourVector<Numbers, P>& pair) {
    if constexpr (Reals == kCayleyLink) {
      std::conditional_t<Storage == LinkStorage::fixed16, CayleyWords, CayleyCode<P>> code;
      UNROLL for (int c = 0; c < Numbers; ++c) code.at[c] = pair.at[c].*End;
      if constexpr (Storage == LinkStorage::fixed16) {
        return from_cayley_code(from_fixed_words(code));
      } else {
        return from_cayley_code(code);
      }
    } else {
      LinkCode<N, Reals, P> code;
      UNROLL for (int c = 0; c < Numbers; ++c) {
        code.at[c] = from_fixed_word(pair.at[c].*End);
        if constexpr (Reals != kWholeLink) code.at[c] = splat<P>(1 / kFixedOne) * code.at[c];
      }
      return expanded<N, Reals, P>(code);
    }
  }

  template <class T>
  SITE View<T> pairs(int term) const {
    return {pairs_[term].data, 0, 1, pairs_[term].components};
  }

  template <class T>
  SITE decltype(auto) load(unsigned pack, int term, unsigned part) const {
    if constexpr (Once) {
      return pairs<T>(term).load_once(pack, part);
    } else {
      return pairs<T>(term).load(pack, 0, part);
    }
  }

  std::array<View<Complex<P>>, DslashLinks::kMaxTerms> pairs_{};
};

template <LinkStorage Storage>
using StorageConstant = std::integral_constant<LinkStorage, Storage>;

/// Calls work(n, storage, reals), with the links' format as compile-time constants. Only whole links and the listed
/// compressions are compiled.
template <int... Compressions, class Work>
void with_link_format(const DslashLinks& links, const Work& work) {
  const LinkFormat& format = links.format();
  const auto in_storage = [&](auto n, auto reals) {
    if (format.storage == LinkStorage::float64) return work(n, StorageConstant<LinkStorage::float64>{}, reals);
    if (format.storage == LinkStorage::float32) return work(n, StorageConstant<LinkStorage::float32>{}, reals);
    work(n, StorageConstant<LinkStorage::fixed16>{}, reals);
  };
  if (format.reals == kWholeLink || links.unitary_terms() == 0) {
    with_quark_colours(links.colours(), [&](auto n) { in_storage(n, std::integral_constant<int, kWholeLink>{}); });
  } else {
    with_compression<Compressions...>(format.reals,
                                      [&](auto reals) { in_storage(std::integral_constant<int, 3>{}, reals); });
  }
}

}  // namespace quarry
