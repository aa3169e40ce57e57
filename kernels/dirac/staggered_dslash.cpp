// The kernel of a DslashLinks.
#include "kernels/dirac/dslash_links_view.h"
#include "kernels/dirac/epilogue_view.h"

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
class StaggeredKernel {
 public:
  using P = typename DslashLinksView<N, Kept>::P;
  using Vector = ColourVector<N, P>;

  StaggeredKernel(Stencil& stencil, const DslashLinks& hop, Field& out, const Field& in, const Epilogue& epilogue)
      : links_(hop),
        in_(stencil.read_all<Vector>(in, hop.offsets())),
        epilogue_(out, epilogue.scaled_by(hop.scales().other)),
        terms_(hop.terms()),
        unitary_terms_(hop.unitary_terms()),
        unitary_scale_(hop.scales().unitary / hop.scales().other) {}

  [[nodiscard]] unsigned groups() const { return (epilogue_.sources.count + Width - 1) / Width; }

  SITE void operator()(unsigned pack, unsigned group) const {
    const int count = width();
    Item item;
    item.pack = pack;
    item.first = kOnGpu ? group * Width : 0;
    item.ahead = in_.find(pack, 0);
    item.behind = in_.find(pack, 1);
    load_ahead(item);
    OVER_SOURCES for (int i = 0; i < count; ++i) item.sums[i] = {};

    int term = 0;
    if constexpr (Reals != kWholeLink || Kept == Storage::fixed16) {
      ROLLED for (; term < unitary_terms_; ++term) add_term<Reals>(item, term);
      OVER_SOURCES for (int i = 0; i < count; ++i) {
        UNROLL for (int c = 0; c < N; ++c) item.sums[i].at[c] = splat<P>(unitary_scale_) * item.sums[i].at[c];
      }
    }
    ROLLED for (; term < terms_; ++term) add_term<kWholeLink>(item, term);

    typename EpilogueView<N, P>::Operands operands[kOnGpu ? Width : 1];
    OVER_SOURCES for (int i = 0; kOnGpu && i < count; ++i)
        epilogue_.load(operands[i], pack, epilogue_.sources.at[item.first + i]);
    OVER_SOURCES for (int i = 0; i < count; ++i) {
      if (item.first + i >= epilogue_.sources.count) continue;
      const unsigned s = epilogue_.sources.at[item.first + i];
      epilogue_.add_norm(s, epilogue_.store(item.sums[i], operands[kOnGpu ? i : 0], pack, s));
    }
  }

 private:
  /// Otherwise the compiler loads a vector only after it has expanded the links, and a GPU waits twice for each term.
  static constexpr bool kLoadsAhead = kOnGpu && Width == 1 && Kept != Storage::float64;

  struct Item {
    unsigned pack;
    int first;
    /// Of the coming term. They are looked up early, so that a GPU loads a term's links and vectors together.
    Neighbour ahead, behind;
    Vector vectors[2];
    Vector sums[Width];
  };

  SITE int width() const { return kOnGpu ? Width : epilogue_.sources.count; }

  template <int Stored>
  SITE void add_term(Item& item, int term) const {
    const int count = width();
    const Neighbour ahead = item.ahead;
    const Neighbour behind = item.behind;
    const auto coming_links = links_.template coming<Stored>(item.pack, term);
    const int next = term + 1 < terms_ ? term + 1 : term;
    const Lookup next_ahead = in_.begin_find(item.pack, 2 * next);
    const Lookup next_behind = in_.begin_find(item.pack, 2 * next + 1);
    links_.template with_links<Stored>(item.pack, term, [&](const auto& forward, const auto& back) INLINED {
      item.ahead = in_.end_find(next_ahead, item.pack);
      item.behind = in_.end_find(next_behind, item.pack);
      const auto add_source = [&](int i, bool prefetches_links) INLINED {
        const unsigned source = epilogue_.sources.at[item.first + i];
        const auto prefetches = [&](int end) INLINED {
          return [&, end, vector = in_.coming(item.pack, 2 * term + end, source)](int share) INLINED {
            vector.template prefetch_share<N>(share);
            if (prefetches_links) coming_links.template prefetch_share<2 * N>(end * N + share);
          };
        };
        Vector sum = item.sums[i];
        add_product(sum, forward, kLoadsAhead ? item.vectors[0] : in_.load(ahead, source), prefetches(0));
        subtract_adjoint_product(sum, back, kLoadsAhead ? item.vectors[1] : in_.load(behind, source), prefetches(1));
        item.sums[i] = sum;
      };
      add_source(0, true);
      OVER_SOURCES for (int i = 1; i < count; ++i) add_source(i, false);
    });
    load_ahead(item);
  }

  SITE void load_ahead(Item& item) const {
    if constexpr (kLoadsAhead) {
      item.vectors[0] = in_.load(item.ahead, epilogue_.sources.at[0]);
      item.vectors[1] = in_.load(item.behind, epilogue_.sources.at[0]);
    }
  }

  DslashLinksView<N, Kept, true> links_;
  Shifted<Vector> in_;
  EpilogueView<N, P> epilogue_;
  int terms_, unitary_terms_;
  double unitary_scale_;
};

template <int N, Storage Kept, int Reals, int Width>
void run_dslash_kernel(const DslashLinks& hop, Field& out, const Field& in, const Epilogue& epilogue) {
  Stencil stencil(out.lattice(), out.sites());
  const StaggeredKernel<N, Kept, Reals, Width> kernel(stencil, hop, out, in, epilogue);
  // As many as leave a thread the registers for two links, its vectors and its sums.
  constexpr int kInSingle = Width == 1 ? 8 : Width == 6 ? 3 : Kept == Storage::fixed16 && N == 3 ? 6 : 5;
  constexpr int kBlocks = kInSingle / (Kept == Storage::float64 ? 2 : 1) / (N > 3 ? 2 : 1);
  stencil.for_each_pack<kBlocks>(kernel.groups(), kernel);
}

template <int N, Storage Kept, int Reals>
void run_dslash(const DslashLinks& hop, Field& out, const Field& in, const Epilogue& epilogue) {
  if constexpr (!kOnGpu) {
    run_dslash_kernel<N, Kept, Reals, kMaxRhs>(hop, out, in, epilogue);
  } else {
    const int sources = RhsList(epilogue.active, out.rhs_count()).count;
    if (sources == 1) return run_dslash_kernel<N, Kept, Reals, 1>(hop, out, in, epilogue);
    // The usual form has more widths, since expanding its links costs as much as two sources do.
    if constexpr (Reals == kCayleyLink && Kept == Storage::fixed16) {
      if (sources == 2) return run_dslash_kernel<N, Kept, Reals, 2>(hop, out, in, epilogue);
      if ((sources + 2) / 3 % 2 == 0) return run_dslash_kernel<N, Kept, Reals, 6>(hop, out, in, epilogue);
    }
    run_dslash_kernel<N, Kept, Reals, N == 3 ? 3 : 2>(hop, out, in, epilogue);
  }
}

}  // namespace

void DslashLinks::apply(Field& out, const Field& in, const Epilogue& epilogue) const {
  with_link_form(*this,
                 [&](auto n, auto storage, auto reals) { run_dslash<n, storage, reals>(*this, out, in, epilogue); });
}

}  // namespace quarry
