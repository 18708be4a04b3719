// The little of the standard library that kernels use. NVRTC has none of it, and a cluster's nodes
// may have no headers at all, so this stands in for each standard header.
#pragma once

namespace std {

using size_t = unsigned long;
using ptrdiff_t = long;
using int8_t = signed char;
using uint8_t = unsigned char;
using int32_t = int;
using uint32_t = unsigned;
using int64_t = long;
using uint64_t = unsigned long;
enum class byte : unsigned char {};

template <class A, class B>
constexpr bool is_same_v = false;
template <class A>
constexpr bool is_same_v<A, A> = true;
template <class T>
concept floating_point = is_same_v<T, float> || is_same_v<T, double>;

template <bool Test, class Then, class Otherwise>
struct conditional {
  using type = Then;
};
template <class Then, class Otherwise>
struct conditional<false, Then, Otherwise> {
  using type = Otherwise;
};
template <bool Test, class Then, class Otherwise>
using conditional_t = typename conditional<Test, Then, Otherwise>::type;

template <class T>
T&& declval();

template <class T, class New = T>
constexpr T exchange(T& place, const New& value) {
  T old = place;
  place = value;
  return old;
}
template <class T>
constexpr const T& min(const T& a, const T& b) {
  return b < a ? b : a;
}
template <class T>
constexpr const T& max(const T& a, const T& b) {
  return a < b ? b : a;
}
template <class To, class From>
constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

template <class T, size_t Size>
struct array {
  T entries[Size];

  constexpr T& operator[](size_t n) { return entries[n]; }
  constexpr const T& operator[](size_t n) const { return entries[n]; }
  constexpr T* data() { return entries; }
  constexpr const T* data() const { return entries; }
  constexpr T* begin() { return entries; }
  constexpr T* end() { return entries + Size; }
  constexpr size_t size() const { return Size; }
  constexpr bool operator==(const array&) const = default;
  template <size_t N>
  constexpr const T& get() const {
    return entries[N];
  }
};
template <class T>
struct array<T, 0> {
  T& operator[](size_t) const;
};
template <class T, class... More>
array(T, More...) -> array<T, 1 + sizeof...(More)>;

// For structured bindings of constant arrays.
template <class T>
struct tuple_size;
template <class T, size_t Size>
struct tuple_size<const array<T, Size>> {
  static constexpr size_t value = Size;
};
template <size_t N, class T>
struct tuple_element;
template <size_t N, class T, size_t Size>
struct tuple_element<N, const array<T, Size>> {
  using type = const T;
};

template <class T>
struct numeric_limits {
  static constexpr bool kSingle = sizeof(T) == 4;
  static constexpr T epsilon() { return kSingle ? 0x1p-23 : 0x1p-52; }
  static constexpr T max() { return kSingle ? 0x1.fffffep127 : 0x1.fffffffffffffp1023; }
  static constexpr T infinity() { return bit_cast<double>(0x7ffUL << 52); }
  static constexpr T quiet_NaN() { return bit_cast<double>(0xfffUL << 51); }
};

using ::abs, ::fabs, ::sqrt, ::cbrt, ::pow, ::exp, ::expm1, ::log, ::log1p, ::log10;
using ::floor, ::ceil;
using ::isfinite, ::isinf, ::isnan, ::signbit, ::memcpy;
using ::sin, ::cos, ::tan, ::asin, ::acos, ::atan, ::atan2, ::sinh, ::cosh, ::tanh, ::erf;

}  // namespace std
