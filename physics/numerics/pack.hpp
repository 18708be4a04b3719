// Several cells in one SIMD register, with the arithmetic of real.hpp. Formulas that are given
// packs cannot silently fail to vectorise, and no loop has a remainder that rounds differently.
#pragma once

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "physics/numerics/real.hpp"

namespace dispatch {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

template <class T, int Width>
struct Lanes {
  // Only a typedef can carry these attributes on a dependent type.
  // NOLINTNEXTLINE(modernize-use-using)
  typedef T Type __attribute__((vector_size(Width * sizeof(T)), aligned(sizeof(T))));
};

template <class Real, int Width>
struct PackMask {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
  typename Lanes<Bits, Width>::Type lanes;

  HOST_DEVICE bool operator[](int lane) const { return lanes[lane] != 0; }
  HOST_DEVICE friend PackMask operator&&(PackMask a, PackMask b) { return {a.lanes & b.lanes}; }
  HOST_DEVICE friend PackMask operator||(PackMask a, PackMask b) { return {a.lanes | b.lanes}; }
  HOST_DEVICE friend PackMask operator!(PackMask a) { return {~a.lanes}; }
  HOST_DEVICE friend bool any(PackMask mask) {
#ifdef __AVX__
    if constexpr (sizeof(lanes) == 32) return _mm256_movemask_ps(__m256(mask.lanes)) != 0;
#endif
#ifdef __AVX512F__
    if constexpr (sizeof(lanes) == 64) {
      return _mm512_test_epi32_mask(__m512i(mask.lanes), __m512i(mask.lanes)) != 0;
    }
#endif
    Bits all = 0;
    for (int lane = 0; lane < Width; ++lane) all |= mask.lanes[lane];
    return all != 0;
  }
};

template <class Real, int Width>
class Pack {
  using Vector = typename Lanes<Real, Width>::Type;
  using Mask = PackMask<Real, Width>;
  using Bits = decltype(Mask::lanes);

 public:
  Pack() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a formula mixes packs with plain numbers.
  HOST_DEVICE Pack(Real value) : lanes_(value - Vector{}) {}

  HOST_DEVICE static Pack load(const Real* from) {
    return of(*reinterpret_cast<const Vector*>(from));
  }
  template <class Other>
  HOST_DEVICE static Pack converted_from(Pack<Other, Width> pack) {
    return of(__builtin_convertvector(pack.lanes_, Vector));
  }
  HOST_DEVICE void store(Real* to) const { *reinterpret_cast<Vector*>(to) = lanes_; }
  HOST_DEVICE Real operator[](int lane) const { return lanes_[lane]; }

  HOST_DEVICE friend Pack operator-(Pack a) { return of(-a.lanes_); }
  HOST_DEVICE friend Pack operator+(Pack a, Pack b) { return of(a.lanes_ + b.lanes_); }
  HOST_DEVICE friend Pack operator-(Pack a, Pack b) { return of(a.lanes_ - b.lanes_); }
  HOST_DEVICE friend Pack operator*(Pack a, Pack b) { return of(a.lanes_ * b.lanes_); }
  HOST_DEVICE friend Mask operator<(Pack a, Pack b) { return {a.lanes_ < b.lanes_}; }
  HOST_DEVICE friend Mask operator<=(Pack a, Pack b) { return {a.lanes_ <= b.lanes_}; }
  HOST_DEVICE friend Mask operator==(Pack a, Pack b) { return {a.lanes_ == b.lanes_}; }
  HOST_DEVICE friend Mask operator>(Pack a, Pack b) { return b < a; }
  HOST_DEVICE friend Mask operator>=(Pack a, Pack b) { return b <= a; }

  HOST_DEVICE friend Pack select(Mask mask, Pack then, Pack otherwise) {
    return of(mask.lanes < 0 ? then.lanes_ : otherwise.lanes_);
  }
  HOST_DEVICE friend Pack min(Pack a, Pack b) {
#ifdef __AVX__
    // GCC makes two slower instructions of the plain form.
    if constexpr (kIs<float, 8>) return of(_mm256_min_ps(a.lanes_, b.lanes_));
    if constexpr (kIs<double, 4>) return of(_mm256_min_pd(a.lanes_, b.lanes_));
#endif
#ifdef __AVX512F__
    if constexpr (kIs<float, 16>) return of(_mm512_maskz_min_ps(kAll, a.lanes_, b.lanes_));
    if constexpr (kIs<double, 8>) return of(_mm512_maskz_min_pd(kAll, a.lanes_, b.lanes_));
#endif
    return of(a.lanes_ < b.lanes_ ? a.lanes_ : b.lanes_);
  }
  HOST_DEVICE friend Pack max(Pack a, Pack b) {
#ifdef __AVX__
    if constexpr (kIs<float, 8>) return of(_mm256_max_ps(a.lanes_, b.lanes_));
    if constexpr (kIs<double, 4>) return of(_mm256_max_pd(a.lanes_, b.lanes_));
#endif
#ifdef __AVX512F__
    if constexpr (kIs<float, 16>) return of(_mm512_maskz_max_ps(kAll, a.lanes_, b.lanes_));
    if constexpr (kIs<double, 8>) return of(_mm512_maskz_max_pd(kAll, a.lanes_, b.lanes_));
#endif
    return of(a.lanes_ > b.lanes_ ? a.lanes_ : b.lanes_);
  }
  HOST_DEVICE friend Pack flip_sign(Pack x, Pack by) {
    return of(Vector(Bits(x.lanes_) ^ (Bits(by.lanes_) & Bits(-Vector{}))));
  }
  HOST_DEVICE friend Pack abs(Pack x) { return of(Vector(Bits(x.lanes_) & ~Bits(-Vector{}))); }
  HOST_DEVICE friend Pack clamp_size(Pack x, Pack bound) {
#ifdef __AVX512DQ__
    constexpr int kLesserSizeWithFirstSign = 2;
    if constexpr (kIs<float, 16>) {
      return of(_mm512_range_ps(x.lanes_, bound.lanes_, kLesserSizeWithFirstSign));
    }
    if constexpr (kIs<double, 8>) {
      return of(_mm512_range_pd(x.lanes_, bound.lanes_, kLesserSizeWithFirstSign));
    }
#endif
    return max(min(x, bound), -bound);
  }
  HOST_DEVICE friend Pack product(Pack a, Pack b) { return a * b; }
  HOST_DEVICE friend Pack multiply_add(Pack a, Pack b, Pack c) { return a * b + c; }
  HOST_DEVICE friend Pack reciprocal(Pack x) { return of(1 / x.lanes_); }
  HOST_DEVICE friend Pack quotient(Pack a, Pack b) { return of(a.lanes_ / b.lanes_); }
  HOST_DEVICE friend Pack sqrt(Pack x) {
#ifdef __AVX__
    if constexpr (kIs<float, 8>) return of(_mm256_sqrt_ps(x.lanes_));
    if constexpr (kIs<double, 4>) return of(_mm256_sqrt_pd(x.lanes_));
#endif
#ifdef __AVX512F__
    if constexpr (kIs<float, 16>) return of(_mm512_maskz_sqrt_ps(kAll, x.lanes_));
    if constexpr (kIs<double, 8>) return of(_mm512_maskz_sqrt_pd(kAll, x.lanes_));
#endif
    UNROLL
    for (int lane = 0; lane < Width; ++lane) x.lanes_[lane] = std::sqrt(x.lanes_[lane]);
    return x;
  }

 private:
  template <class, int>
  friend class Pack;

  /// Of the lanes. Without a mask, GCC 12 warns of an unset variable in its own header.
  static constexpr unsigned kAll = (1U << Width) - 1;
  template <class OtherReal, int OtherWidth>
  static constexpr bool kIs = std::is_same_v<Real, OtherReal>&& Width == OtherWidth;

  HOST_DEVICE static Pack of(Vector lanes) {
    Pack pack;
    pack.lanes_ = lanes;
    return pack;
  }

  Vector lanes_;
};

/// While it lives, subnormal numbers are zero, as on the GPU in single precision. The tails of
/// waves are full of them, and many processors take a hundred cycles for each.
class FlushSubnormals {
#ifdef __SSE2__
 public:
  FlushSubnormals() { _mm_setcsr(before_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~FlushSubnormals() { _mm_setcsr(before_); }

 private:
  unsigned before_ = _mm_getcsr();
#elif defined(__aarch64__)
 public:
  FlushSubnormals() { set_fpcr(before_ | kFlushToZero); }
  ~FlushSubnormals() { set_fpcr(before_); }

 private:
  static constexpr std::uint64_t kFlushToZero = 1U << 24;

  static std::uint64_t fpcr() {
    std::uint64_t bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_fpcr(std::uint64_t bits) { asm volatile("msr fpcr, %0" ::"r"(bits) : "memory"); }

  std::uint64_t before_ = fpcr();
#endif
};

/// A pack of one cell is the number itself.
template <class Real, int Width>
using PackOf = std::conditional_t<Width == 1, Real, Pack<Real, Width>>;

template <class Real>
constexpr int kPackWidth = DISPATCH_VECTORISE ? kVectorBytes / sizeof(Real) : 1;

/// The widest pack that fills the rows of any patch.
template <class Real>
using RowPack = PackOf<Real, std::min(kPackWidth<Real>, 8)>;

}  // namespace dispatch
