// The order of a field's numbers in memory, and the View through which a kernel loads and stores them.
//
// An item is one pack of one right-hand side, and holds `components` complex packs. Here is a field with two right-hand
// sides (r0, r1) and three components (c0, c1, c2), with addresses rising to the right.
//
// On a CPU the components of an item are adjacent. Each is a vector of real parts and then one of imaginary parts:
//
//   | pack 0              | pack 1              | ...
//   | r0       | r1       | r0       | r1       |
//   | c0 c1 c2 | c0 c1 c2 | c0 c1 c2 | c0 c1 c2 |     each c is [re of all lanes][im of all lanes]
//
// On a GPU a pack is one site. The 32 sites of a warp are interleaved, so that its loads coalesce:
//
//   | sites 0 to 31       | sites 32 to 63      | ...
//   | r0       | r1       | r0       | r1       |
//   | c0 c1 c2 | c0 c1 c2 | c0 c1 c2 | c0 c1 c2 |     each c is [re im][re im]..., once for each of the 32 sites
#pragma once

#include <array>
#include <cstddef>
#include <stdexcept>

#include "kernels/device/complex.h"
#include "kernels/device/pack_array.h"

namespace quarry {

inline constexpr bool kOnGpu = kLanes<Doubles> == 1;
inline constexpr unsigned kInterleaved = kOnGpu ? device::kItemBlock : 1;

/// One complex number of a flat array, in the form that MPI, files and Fourier transforms use.
template <class Real>
struct alignas(2 * sizeof(Real)) Number {
  Real re, im;
};

/// Calls work(P{}), where P is the pack type of this precision.
template <class Work>
void with_pack(Precision precision, const Work& work) {
  if (precision == Precision::float64) return work(Doubles{});
  work(Floats{});
}

/// A kernel's handle on a field. T must consist of complex packs alone. An item holds one or more T, which are called
/// its parts.
template <class T>
struct View {
  using Component = Complex<typename T::Pack>;
  static constexpr int kComponents = sizeof(T) / (2 * sizeof(typename T::Pack));

  Component* data;
  unsigned first_pack;
  unsigned rhs_count;
  unsigned components;

  /// Returns a view of a single item, to be addressed as pack 0. On a CPU any pack and rhs address that same item.
  SITE static View at(Component* item) { return {item, 0, 0, 0}; }

  SITE Component* address(unsigned pack, unsigned rhs, unsigned part) const {
    const unsigned place = pack - first_pack;
    const unsigned item = place / kInterleaved * rhs_count + rhs;
    return data + (std::size_t{item} * components + part * kComponents) * kInterleaved + place % kInterleaved;
  }

  /// Prefetches into a CPU's L2 cache, which keeps more requests in flight than L1. It does nothing on a GPU, which
  /// hides the latency behind other warps.
  template <int Count = kComponents>
  SITE void prefetch([[maybe_unused]] unsigned pack, [[maybe_unused]] unsigned rhs = 0,
                     [[maybe_unused]] unsigned part = 0) const {
#ifndef __CUDACC__
    UNROLL for (int c = 0; c < Count; ++c) __builtin_prefetch(address(pack, rhs, part) + c, 0, 2);
#endif
  }

  /// Issues one of `Shares` equal shares of prefetch(0), to be placed between pieces of arithmetic. Issued all at once,
  /// the prefetches would fill a core's queue of cache misses, and the arithmetic would wait behind them.
  template <int Shares, int Count = kComponents>
  SITE void prefetch_share(int share) const {
    constexpr int kEach = (Count + Shares - 1) / Shares;
    UNROLL for (int c = 0; c < kEach; ++c) {
      if (Count % Shares == 0 || share * kEach + c < Count) at(data + share * kEach + c).template prefetch<1>(0);
    }
  }

#ifdef __CUDACC__
  /// Components past Count are not read, and are left undefined.
  template <int Count = kComponents>
  SITE T load(unsigned pack, unsigned rhs = 0, unsigned part = 0) const {
    const Component* from = address(pack, rhs, part);
    T value;
    UNROLL for (int c = 0; c < Count; ++c) reinterpret_cast<Component*>(&value)[c] = from[c * kInterleaved];
    return value;
  }
  /// Loads data that will not be read again soon, and marks it as the first to be evicted from the caches.
  SITE T load_once(unsigned pack, unsigned part) const {
    using Pair = std::conditional_t<kIsDouble<typename T::Pack>, double2, float2>;
    const auto* from = reinterpret_cast<const Pair*>(address(pack, 0, part));
    T value;
    UNROLL for (int c = 0; c < kComponents; ++c) {
      const Pair pair = __ldcs(from + c * kInterleaved);
      reinterpret_cast<Component*>(&value)[c] = {pair.x, pair.y};
    }
    return value;
  }
  template <int Count = kComponents>
  SITE void store(const T& value, unsigned pack, unsigned rhs = 0, unsigned part = 0) const {
    Component* to = address(pack, rhs, part);
    UNROLL for (int c = 0; c < Count; ++c) to[c * kInterleaved] = reinterpret_cast<const Component*>(&value)[c];
  }
#else
  template <int Count = kComponents>
  SITE const T& load(unsigned pack, unsigned rhs = 0, unsigned part = 0) const {
    return *reinterpret_cast<const T*>(address(pack, rhs, part));
  }
  SITE const T& load_once(unsigned pack, unsigned part) const { return load(pack, 0, part); }
  template <int Count = kComponents>
  SITE void store(const T& value, unsigned pack, unsigned rhs = 0, unsigned part = 0) const {
    using First = std::array<Component, Count>;
    *reinterpret_cast<First*>(address(pack, rhs, part)) = reinterpret_cast<const First&>(value);
  }
  /// Stores without going through the caches, which saves reading the memory first.
  SITE void stream(const T& value, unsigned pack, unsigned rhs, unsigned part) const {
    using P = typename T::Pack;
    P* to = &address(pack, rhs, part)->re;
    UNROLL for (int i = 0; i < 2 * kComponents; ++i) store_past_caches(to + i, reinterpret_cast<const P*>(&value)[i]);
  }
#endif
};

template <class T>
inline constexpr bool kIsFixed16 = requires { T::kGroups; };

/// A view for a kernel that only moves numbers, to which a field in 16 bits is like one in single precision.
template <class T>
View<T> view_of_words(const PackArray& field) {
  return {static_cast<typename View<T>::Component*>(field.data()), field.first_stored_pack(),
          static_cast<unsigned>(field.rhs_count()), static_cast<unsigned>(field.components())};
}

template <class T>
View<T> view(const PackArray& field) {
  constexpr Precision kOfPack = kIsDouble<typename T::Pack> ? Precision::float64 : Precision::float32;
  if (field.precision() != (kIsFixed16<T> ? Precision::fixed16 : kOfPack)) {
    throw std::logic_error("a kernel was given a field of another precision");
  }
  return view_of_words<T>(field);
}

/// Returns the first Count components with their lanes flipped. The other components are undefined.
template <int Count, class T>
SITE T flipped(const T& value, unsigned flip) {
  if constexpr (kOnGpu) {
    return value;
  } else {
    T result;
    const auto* from = reinterpret_cast<const typename View<T>::Component*>(&value);
    auto* to = reinterpret_cast<typename View<T>::Component*>(&result);
    if (flip == 0) {
      UNROLL for (int c = 0; c < Count; ++c) to[c] = {from[c].re, from[c].im};
    } else {
      UNROLL for (int c = 0; c < Count; ++c) to[c] = flip_lanes(from[c], flip);
    }
    return result;
  }
}

}  // namespace quarry
