// The kernel of a Hop.
#include "kernels/fermion/link_code.h"
#include "kernels/gauge/links_view.h"

#ifdef __CUDACC__
#define OVER_SOURCES UNROLL
#else
#define OVER_SOURCES ROLLED
#endif

namespace quarry {
namespace {

/// A CPU's own prefetcher does not keep up with a stream of links for each term.
constexpr unsigned kPacksAhead = 2;

struct Terms {
  const std::vector<Field>& pairs;
  const std::vector<Coordinate>& offsets;
  /// These come first.
  int compressed;
  double compressed_size;
};

/// One item is a pack and `Width` sources, which share the work of reading and expanding the links. On a CPU it has
/// all the sources that there are.
template <int N, Storage Kept, int Reals, int Width>
class HopKernel {
 public:
  using P = std::conditional_t<Kept == Storage::float64, Doubles, Floats>;
  using Vector = ColourVector<N, P>;

  HopKernel(Stencil& stencil, const Terms& terms, Field& out, const Field& in, const Mix& mix)
      : in_(stencil.read_all<Vector>(in, terms.offsets)),
        out_(view<Vector>(out)),
        x_(mix.x != nullptr ? view<Vector>(*mix.x) : View<Vector>{}),
        norms_(mix.norms != nullptr ? view(*mix.norms) : SumsView{}),
        sources_(mix.active, out.depth()),
        terms_(static_cast<int>(terms.pairs.size())),
        compressed_(terms.compressed),
        compressed_size_(terms.compressed_size),
        keep_(mix.keep),
        own_(mix.own),
        hop_(mix.hop) {
    for (int term = 0; term < terms_; ++term) pairs_.at(term) = view<Complex<P>>(terms.pairs[term]);
  }

  [[nodiscard]] unsigned groups() const { return (sources_.count + Width - 1) / Width; }

  SITE void operator()(unsigned pack, unsigned group) const {
    const int count = width();
    Item item;
    item.pack = pack;
    item.first = kOnGpu ? group * Width : 0;
    item.ahead = in_.find(pack, 0);
    item.behind = in_.find(pack, 1);
    OVER_SOURCES for (int i = 0; i < count; ++i) item.sums[i] = {};

    if constexpr (Reals != kWholeLink) {
      ROLLED for (int term = 0; term < compressed_; ++term) add_term<Reals>(item, term);
      OVER_SOURCES for (int i = 0; i < count; ++i) {
        UNROLL for (int c = 0; c < N; ++c) item.sums[i].at[c] = splat<P>(compressed_size_) * item.sums[i].at[c];
      }
    }
    ROLLED for (int term = compressed_; term < terms_; ++term) add_term<kWholeLink>(item, term);

    OVER_SOURCES for (int i = 0; i < count; ++i) {
      if (item.first + i < sources_.count) finish(pack, sources_.at[item.first + i], item.sums[i]);
    }
  }

 private:
  struct Item {
    unsigned pack;
    int first;
    /// Of the coming term. They are looked up early, so that a GPU loads a term's links and vectors together.
    Neighbour ahead, behind;
    Vector sums[Width];
  };

  SITE int width() const { return kOnGpu ? Width : sources_.count; }

  template <class T>
  SITE View<T> pairs(int term) const {
    return {pairs_[term].data, 0, 1, pairs_[term].components};
  }

  template <int Stored>
  SITE void add_term(Item& item, int term) const {
    using Code = LinkCode<N, Stored, P>;
    constexpr int kPairNumbers =
        Kept == Storage::fixed16 ? View<FixedPair<N, Stored>>::kComponents : 2 * View<Code>::kComponents;
    pairs<Complex<P>>(term).template prefetch<kPairNumbers>(item.pack + kPacksAhead);
    if constexpr (Kept == Storage::fixed16) {
      const auto& words = pairs<FixedPair<N, Stored>>(term).load_once(item.pack, 0);
      constexpr int kNumbers = View<Code>::kComponents;
      Complex<P> units{splat<P>(kFixedUnit), splat<P>(kFixedUnit)};
      if constexpr (Stored == kWholeLink) units = words.at[kNumbers];
      Code forward;
      Code back;
      UNROLL for (int c = 0; c < kNumbers; ++c) {
        forward.at[c] = from_fixed_word(words.at[c].re, units.re);
        back.at[c] = from_fixed_word(words.at[c].im, units.im);
      }
      add_hops(item, term, expanded<N, Stored, P>(forward), expanded<N, Stored, P>(back));
    } else if constexpr (Stored == kWholeLink) {
      const auto links = pairs<Matrix<N, P>>(term);
      add_hops(item, term, links.load_once(item.pack, 0), links.load_once(item.pack, 1));
    } else {
      const auto codes = pairs<Code>(term);
      const Code& forward = codes.load_once(item.pack, 0);
      const Code& back = codes.load_once(item.pack, 1);
      add_hops(item, term, expanded<N, Stored, P>(forward), expanded<N, Stored, P>(back));
    }
  }

  SITE void add_hops(Item& item, int term, const Matrix<N, P>& forward, const Matrix<N, P>& back) const {
    const int count = width();
    const Neighbour ahead = item.ahead;
    const Neighbour behind = item.behind;
    const int next = term + 1 < terms_ ? term + 1 : term;
    item.ahead = in_.find(item.pack, 2 * next);
    item.behind = in_.find(item.pack, 2 * next + 1);
    OVER_SOURCES for (int i = 0; i < count; ++i) {
      const unsigned s = sources_.at[item.first + i];
      if constexpr (!kOnGpu) {
        in_.prefetch(in_.find(item.pack + 1, 2 * term), s);
        in_.prefetch(in_.find(item.pack + 1, 2 * term + 1), s);
      }
      Vector sum = item.sums[i];
      add_product(sum, forward, in_.load(ahead, s));
      subtract_adjoint_product(sum, back, in_.load(behind, s));
      item.sums[i] = sum;
    }
  }

  SITE void finish(unsigned pack, unsigned s, Vector sum) const {
    UNROLL for (int c = 0; c < N; ++c) sum.at[c] = splat<P>(hop_.at[s]) * sum.at[c];
    const auto add = [&](double factor, const Vector& v) {
      UNROLL for (int c = 0; c < N; ++c) sum.at[c] = fused(splat<P>(factor), v.at[c], sum.at[c]);
    };
    if (x_.data != nullptr) add(own_.at[s], x_.load(pack, s));
    if (keep_ != 0) add(keep_, out_.load(pack, s));
    out_.store(sum, pack, s);
    if (norms_.accumulators == nullptr) return;
    P norm{};
    UNROLL for (int c = 0; c < N; ++c) norm = add_real_dot(norm, sum.at[c], sum.at[c]);
    norms_.add(s, norm);
  }

  std::array<View<Complex<P>>, Hop::kMostTerms> pairs_{};
  Shifted<Vector> in_;
  View<Vector> out_, x_;
  SumsView norms_;
  SourceList sources_;
  int terms_, compressed_;
  double compressed_size_, keep_;
  Factors own_, hop_;
};

template <int N, Storage Kept, int Reals, int Width>
void run_hop_kernel(const Terms& terms, Field& out, const Field& in, const Mix& mix) {
  Stencil stencil(out.lattice(), out.sites());
  const HopKernel<N, Kept, Reals, Width> kernel(stencil, terms, out, in, mix);
  // As many as leave a thread the registers for two links, its vectors and its sums.
  constexpr int kBlocks = (Width == 1 ? 8 : 5) / (Kept == Storage::float64 ? 2 : 1) / (N > 3 ? 2 : 1);
  stencil.for_each_pack<kBlocks>(kernel.groups(), kernel);
}

template <int N, Storage Kept, int Reals>
void run_hop(const Terms& terms, Field& out, const Field& in, const Mix& mix) {
  if constexpr (!kOnGpu) {
    run_hop_kernel<N, Kept, Reals, kMostSources>(terms, out, in, mix);
  } else if (SourceList(mix.active, out.depth()).count == 1) {
    run_hop_kernel<N, Kept, Reals, 1>(terms, out, in, mix);
  } else {
    run_hop_kernel<N, Kept, Reals, N == 3 ? 3 : 2>(terms, out, in, mix);
  }
}

template <int N, int Reals>
void run_hop_in(Storage storage, const Terms& terms, Field& out, const Field& in, const Mix& mix) {
  if (storage == Storage::float64) return run_hop<N, Storage::float64, Reals>(terms, out, in, mix);
  if (storage == Storage::float32) return run_hop<N, Storage::float32, Reals>(terms, out, in, mix);
  run_hop<N, Storage::fixed16, Reals>(terms, out, in, mix);
}

}  // namespace

void Hop::apply(Field& out, const Field& in, const Mix& mix) const {
  const Terms terms{terms_, offsets_, form_.reals == kWholeLink ? 0 : unitary_terms_, unitary_size_};
  if (terms.compressed == 0) {
    with_quark_colours(colours_, [&](auto n) { run_hop_in<n, kWholeLink>(form_.storage, terms, out, in, mix); });
  } else {
    with_compression(form_.reals, [&](auto reals) { run_hop_in<3, reals>(form_.storage, terms, out, in, mix); });
  }
}

}  // namespace quarry
