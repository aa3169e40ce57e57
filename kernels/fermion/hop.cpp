// The kernel of a Hop.
#include "kernels/fermion/hop_view.h"
#include "kernels/fermion/mix_view.h"

#ifdef __CUDACC__
#define OVER_SOURCES UNROLL
#else
#define OVER_SOURCES ROLLED
#endif

namespace quarry {
namespace {

/// One item is a pack and `Width` sources, which share the work of reading and expanding the links. On a CPU it has
/// all the sources that there are.
template <int N, Storage Kept, int Reals, int Width>
class HopKernel {
 public:
  using P = typename HopView<N, Kept>::P;
  using Vector = ColourVector<N, P>;

  HopKernel(Stencil& stencil, const Hop& hop, Field& out, const Field& in, const Mix& mix)
      : links_(hop),
        in_(stencil.read_all<Vector>(in, hop.offsets())),
        mix_(out, mix),
        terms_(static_cast<int>(hop.terms().size())),
        compressed_(hop.compressed_terms()),
        compressed_size_(hop.unitary_size()) {}

  [[nodiscard]] unsigned groups() const { return (mix_.sources.count + Width - 1) / Width; }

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
      if (item.first + i >= mix_.sources.count) continue;
      const unsigned s = mix_.sources.at[item.first + i];
      mix_.add_norm(s, mix_.store(item.sums[i], pack, s));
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

  SITE int width() const { return kOnGpu ? Width : mix_.sources.count; }

  template <int Stored>
  SITE void add_term(Item& item, int term) const {
    links_.template prefetch_after<Stored>(item.pack, term);
    links_.template with_links<Stored>(
        item.pack, term, [&](const auto& forward, const auto& back) INLINED { add_hops(item, term, forward, back); });
  }

  SITE void add_hops(Item& item, int term, const Matrix<N, P>& forward, const Matrix<N, P>& back) const {
    const int count = width();
    const Neighbour ahead = item.ahead;
    const Neighbour behind = item.behind;
    const int next = term + 1 < terms_ ? term + 1 : term;
    item.ahead = in_.find(item.pack, 2 * next);
    item.behind = in_.find(item.pack, 2 * next + 1);
    OVER_SOURCES for (int i = 0; i < count; ++i) {
      const unsigned s = mix_.sources.at[item.first + i];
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

  HopView<N, Kept, true> links_;
  Shifted<Vector> in_;
  MixView<N, P> mix_;
  int terms_, compressed_;
  double compressed_size_;
};

template <int N, Storage Kept, int Reals, int Width>
void run_hop_kernel(const Hop& hop, Field& out, const Field& in, const Mix& mix) {
  Stencil stencil(out.lattice(), out.sites());
  const HopKernel<N, Kept, Reals, Width> kernel(stencil, hop, out, in, mix);
  // As many as leave a thread the registers for two links, its vectors and its sums.
  constexpr int kBlocks = (Width == 1 ? 8 : 5) / (Kept == Storage::float64 ? 2 : 1) / (N > 3 ? 2 : 1);
  stencil.for_each_pack<kBlocks>(kernel.groups(), kernel);
}

template <int N, Storage Kept, int Reals>
void run_hop(const Hop& hop, Field& out, const Field& in, const Mix& mix) {
  if constexpr (!kOnGpu) {
    run_hop_kernel<N, Kept, Reals, kMostSources>(hop, out, in, mix);
  } else if (SourceList(mix.active, out.depth()).count == 1) {
    run_hop_kernel<N, Kept, Reals, 1>(hop, out, in, mix);
  } else {
    run_hop_kernel<N, Kept, Reals, N == 3 ? 3 : 2>(hop, out, in, mix);
  }
}

}  // namespace

void Hop::apply(Field& out, const Field& in, const Mix& mix) const {
  with_link_form(*this, [&](auto n, auto storage, auto reals) { run_hop<n, storage, reals>(*this, out, in, mix); });
}

}  // namespace quarry
