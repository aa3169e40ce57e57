#include "kernels/dirac/staggered_dslash.h"

#include "kernels/dirac/dslash_links_view.h"
#include "kernels/dirac/epilogue_view.h"

#ifdef __CUDACC__
#define OVER_RHS UNROLL
#else
#define OVER_RHS ROLLED
#endif

namespace quarry {
namespace {

/// Each call of this kernel handles one pack and up to `Width` right-hand sides, which share the work of reading and
/// expanding the links. On a CPU one call handles all the active right-hand sides.
template <int N, LinkStorage Storage, int Reals, bool In16Bits, int Width>
class StaggeredKernel {
 public:
  using P = typename DslashLinksView<N, Storage>::P;
  using Vector = ColourVector<N, P>;
  using Stored = std::conditional_t<In16Bits, Fixed16<N>, Vector>;

  StaggeredKernel(Stencil& stencil, const DslashLinks& links, Field& out, const Field& in, const Epilogue& epilogue)
      : links_(links),
        in_(stencil.read_all<Stored>(in, links.offsets())),
        epilogue_(out, epilogue.scaled_by(links.scales().other)),
        terms_(links.terms()),
        unitary_terms_(links.unitary_terms()),
        unitary_scale_(links.scales().unitary / links.scales().other) {}

  [[nodiscard]] unsigned groups() const { return (epilogue_.rhs_list.count + Width - 1) / Width; }

  SITE void operator()(unsigned pack, unsigned group) const {
    const int count = width();
    Item item;
    item.pack = pack;
    item.first = kOnGpu ? group * Width : 0;
    item.ahead = in_.find(pack, 0);
    item.behind = in_.find(pack, 1);
    load_ahead(item);
    OVER_RHS for (int i = 0; i < count; ++i) item.sums[i] = {};

    int term = 0;
    if constexpr (Reals != kWholeLink || Storage == LinkStorage::fixed16) {
      ROLLED for (; term < unitary_terms_; ++term) add_term<Reals>(item, term);
      OVER_RHS for (int i = 0; i < count; ++i) {
        UNROLL for (int c = 0; c < N; ++c) item.sums[i].at[c] = splat<P>(unitary_scale_) * item.sums[i].at[c];
      }
    }
    ROLLED for (; term < terms_; ++term) add_term<kWholeLink>(item, term);

    typename EpilogueView<Stored>::Operands operands[kOnGpu ? Width : 1];
    OVER_RHS for (int i = 0; kOnGpu && i < count; ++i)
        epilogue_.load(operands[i], pack, epilogue_.rhs_list.at[item.first + i]);
    OVER_RHS for (int i = 0; i < count; ++i) {
      if (item.first + i >= epilogue_.rhs_list.count) continue;
      const unsigned s = epilogue_.rhs_list.at[item.first + i];
      epilogue_.add_norm(s, epilogue_.store(item.sums[i], operands[kOnGpu ? i : 0], pack, s));
    }
  }

 private:
  /// Whether a term's vectors are loaded during the term before. Otherwise the compiler loads them only after it has
  /// expanded the links, and a GPU waits twice for each term.
  static constexpr bool kLoadsAhead = kOnGpu && Width == 1 && Storage != LinkStorage::float64;

  struct Item {
    unsigned pack;
    int first;
    /// The neighbours for the next term. They are looked up early, so that a GPU loads a term's links and vectors
    /// together.
    Neighbour ahead, behind;
    Stored vectors[2];
    Vector sums[Width];
  };

  SITE int width() const { return kOnGpu ? Width : epilogue_.rhs_list.count; }

  template <int TermReals>
  SITE void add_term(Item& item, int term) const {
    const int count = width();
    const Neighbour ahead = item.ahead;
    const Neighbour behind = item.behind;
    const auto coming_links = links_.template coming<TermReals>(item.pack, term);
    const int next = term + 1 < terms_ ? term + 1 : term;
    const Lookup next_ahead = in_.begin_find(item.pack, 2 * next);
    const Lookup next_behind = in_.begin_find(item.pack, 2 * next + 1);
    links_.template with_links<TermReals>(item.pack, term, [&](const auto& forward, const auto& back) INLINED {
      item.ahead = in_.end_find(next_ahead, item.pack);
      item.behind = in_.end_find(next_behind, item.pack);
      const auto add_rhs = [&](int i, bool prefetches_links) INLINED {
        const unsigned rhs = epilogue_.rhs_list.at[item.first + i];
        const auto prefetches = [&](int end) INLINED {
          return [&, end, vector = in_.coming(item.pack, 2 * term + end, rhs)](int share) INLINED {
            vector.template prefetch_share<N>(share);
            if (prefetches_links) coming_links.template prefetch_share<2 * N>(end * N + share);
          };
        };
        Vector sum = item.sums[i];
        add_product(sum, forward, decoded(kLoadsAhead ? item.vectors[0] : in_.load(ahead, rhs)), prefetches(0));
        subtract_adjoint_product(sum, back, decoded(kLoadsAhead ? item.vectors[1] : in_.load(behind, rhs)),
                                 prefetches(1));
        item.sums[i] = sum;
      };
      add_rhs(0, true);
      OVER_RHS for (int i = 1; i < count; ++i) add_rhs(i, false);
    });
    load_ahead(item);
  }

  SITE void load_ahead(Item& item) const {
    if constexpr (kLoadsAhead) {
      item.vectors[0] = in_.load(item.ahead, epilogue_.rhs_list.at[0]);
      item.vectors[1] = in_.load(item.behind, epilogue_.rhs_list.at[0]);
    }
  }

  DslashLinksView<N, Storage, true> links_;
  Shifted<Stored> in_;
  EpilogueView<Stored> epilogue_;
  int terms_, unitary_terms_;
  double unitary_scale_;
};

template <int N, LinkStorage Storage, int Reals, bool In16Bits, int Width>
void run_dslash_kernel(const DslashLinks& links, Field& out, const Field& in, const Epilogue& epilogue) {
  Stencil stencil(out);
  const StaggeredKernel<N, Storage, Reals, In16Bits, Width> kernel(stencil, links, out, in, epilogue);
  // kBlocks is the most thread blocks on a multiprocessor that leave each thread enough registers for two links, its
  // vectors and its sums.
  constexpr int kInSingle = Width == 1 ? 8 : Width == 6 ? 3 : Storage == LinkStorage::fixed16 && N == 3 ? 6 : 5;
  constexpr int kBlocks = kInSingle / (Storage == LinkStorage::float64 ? 2 : 1) / (N > 3 ? 2 : 1);
  stencil.for_each_pack<kBlocks>(kernel.groups(), kernel);
}

template <int N, LinkStorage Storage, int Reals, bool In16Bits>
void run_dslash(const DslashLinks& links, Field& out, const Field& in, const Epilogue& epilogue) {
  if constexpr (!kOnGpu) {
    run_dslash_kernel<N, Storage, Reals, In16Bits, kMaxRhs>(links, out, in, epilogue);
  } else {
    const int active_rhs = RhsList(epilogue.active, out.rhs_count()).count;
    if (active_rhs == 1) return run_dslash_kernel<N, Storage, Reals, In16Bits, 1>(links, out, in, epilogue);
    // The default formats have kernels of more widths, since expanding their links costs as much as two right-hand
    // sides do.
    if constexpr (Reals == kCayleyLink && Storage == LinkStorage::fixed16) {
      if (active_rhs == 2) return run_dslash_kernel<N, Storage, Reals, In16Bits, 2>(links, out, in, epilogue);
    }
    if constexpr (Reals == kCayleyLink && Storage != LinkStorage::float64) {
      if ((active_rhs + 2) / 3 % 2 == 0)
        return run_dslash_kernel<N, Storage, Reals, In16Bits, 6>(links, out, in, epilogue);
    }
    run_dslash_kernel<N, Storage, Reals, In16Bits, N == 3 ? 3 : 2>(links, out, in, epilogue);
  }
}

}  // namespace

void staggered_dslash(const DslashLinks& links, Field& out, const Field& in, const Epilogue& epilogue) {
  with_link_format<12, 10, kCayleyLink, 8>(links, [&](auto n, auto storage, auto reals) {
    if constexpr (has_staggered_dslash_in_16_bits({storage, reals})) {
      if (in.precision() == Precision::fixed16) return run_dslash<n, storage, reals, true>(links, out, in, epilogue);
    }
    run_dslash<n, storage, reals, false>(links, out, in, epilogue);
  });
}

}  // namespace quarry
