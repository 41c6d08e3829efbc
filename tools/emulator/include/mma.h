// The emulator's stand-in for NVIDIA's header of this name: a warp's matmul on the tensor cores.
// Each lane's x[i] is the element that it is on an A100 or an H100: see
// tools/emulator/ptx/wmma.cpp.
#pragma once
#pragma GCC system_header

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

namespace experimental {
namespace precision {
struct u4;
struct s4;
struct b1;
}  // namespace precision
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND = 2 };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
}  // namespace experimental

}  // namespace nvcuda::wmma

namespace pop_emulator {

enum class WmmaUse { a, b, sums };
enum class WmmaType { f16, bf16, tf32, f32, f64, s8, u8, s4, u4, b1, s32 };

struct WmmaKind {
  WmmaUse use;
  int m, n, k;
  WmmaType type;
  int bytes;  // in each lane
};

void wmma_load(const WmmaKind& kind, void* x, const void* from, unsigned stride, bool by_columns);
void wmma_store(const WmmaKind& kind, const void* x, void* to, unsigned stride, bool by_columns);
void wmma_multiply(const WmmaKind& of_d, void* d, const WmmaKind& of_a, const void* a,
                   const WmmaKind& of_b, const void* b, const WmmaKind& of_c, const void* c,
                   bool saturate, bool exclusive_or);

template <class T>
struct WmmaElement;

#define POP_WMMA_ELEMENT(T, name, Stored, InMemory, packed) \
  template <>                                               \
  struct WmmaElement<T> {                                   \
    using Storage = Stored;                                 \
    using Memory = InMemory;                                \
    static constexpr WmmaType type = WmmaType::name;        \
    static constexpr int per_storage = packed;              \
  };
POP_WMMA_ELEMENT(__half, f16, __half, __half, 1)
POP_WMMA_ELEMENT(__nv_bfloat16, bf16, __nv_bfloat16, __nv_bfloat16, 1)
POP_WMMA_ELEMENT(nvcuda::wmma::precision::tf32, tf32, float, float, 1)
POP_WMMA_ELEMENT(float, f32, float, float, 1)
POP_WMMA_ELEMENT(double, f64, double, double, 1)
POP_WMMA_ELEMENT(signed char, s8, signed char, signed char, 1)
POP_WMMA_ELEMENT(unsigned char, u8, unsigned char, unsigned char, 1)
POP_WMMA_ELEMENT(int, s32, int, int, 1)
POP_WMMA_ELEMENT(nvcuda::wmma::experimental::precision::s4, s4, int, void, 8)
POP_WMMA_ELEMENT(nvcuda::wmma::experimental::precision::u4, u4, unsigned, void, 8)
POP_WMMA_ELEMENT(nvcuda::wmma::experimental::precision::b1, b1, unsigned, void, 32)
#undef POP_WMMA_ELEMENT

constexpr bool wmma_exists(WmmaUse use, int m, int n, int k, WmmaType type) {
  using T = WmmaType;
  const bool sums = use == WmmaUse::sums;
  if (k == 16 && m * n == 256 && m >= 8 && n >= 8) {
    return type == T::f16 || (sums ? type == T::f32 || type == T::s32
                                   : type == T::bf16 || type == T::s8 || type == T::u8);
  }
  if (m == 16 && n == 16 && k == 8) return type == (sums ? T::f32 : T::tf32);
  if (m != 8 || n != 8) return false;
  if (k == 32) return sums ? type == T::s32 : type == T::s4 || type == T::u4;
  return k == 4 ? type == T::f64 : k == 128 && type == (sums ? T::s32 : T::b1);
}

constexpr bool wmma_sums_fit(WmmaType factors, WmmaType sums) {
  using T = WmmaType;
  if (factors == T::f16) return sums == T::f16 || sums == T::f32;
  if (factors == T::bf16 || factors == T::tf32) return sums == T::f32;
  return sums == (factors == T::f64 ? T::f64 : T::s32);
}

// A factor of halves always has 16, of which some may be there twice or four times.
constexpr int wmma_elements(WmmaUse use, int m, int n, int k, WmmaType type) {
  if (use == WmmaUse::sums) return m * n / warpSize;
  return type == WmmaType::f16 ? 16 : (use == WmmaUse::a ? m : n) * k / warpSize;
}

}  // namespace pop_emulator

namespace nvcuda::wmma {

template <class Use, int m, int n, int k, class T, class Layout = void>
class alignas(8) fragment {
  using Element = pop_emulator::WmmaElement<T>;
  using Uses = pop_emulator::WmmaUse;
  static constexpr Uses use = std::is_same_v<Use, matrix_a>   ? Uses::a
                              : std::is_same_v<Use, matrix_b> ? Uses::b
                                                              : Uses::sums;
  static_assert(pop_emulator::wmma_exists(use, m, n, k, Element::type),
                "wmma has no fragment of this shape and type. Factors of half, bfloat16 or bytes "
                "are 16x16x16, 32x8x16 or 8x32x16, of precision::tf32 16x16x8, of double 8x8x4");
  static_assert(std::is_void_v<Layout> == (use == Uses::sums),
                "matrix_a and matrix_b are row_major or col_major, and an accumulator is neither");

 public:
  using element_type = T;
  using storage_element_type = typename Element::Storage;
  enum { num_elements = pop_emulator::wmma_elements(use, m, n, k, Element::type) };
  enum { num_storage_elements = num_elements / Element::per_storage };

  storage_element_type x[num_storage_elements];

  static constexpr pop_emulator::WmmaKind pop_kind{use, m, n, k, Element::type, sizeof x};
};

template <class Use, int m, int n, int k, class T, class Layout>
POP_INLINE void fill_fragment(fragment<Use, m, n, k, T, Layout>& filled,
                              const typename pop_emulator::WmmaElement<T>::Storage& value) {
  constexpr int packed = pop_emulator::WmmaElement<T>::per_storage;
  for (auto& x : filled.x) {
    if constexpr (packed == 1) {
      x = value;
    } else {
      x = packed == 8 ? (value & 15) * 0x11111111u : (value & 1) * 0xffffffffu;
    }
  }
}

template <class Use, int m, int n, int k, class T, class Layout>
POP_INLINE void load_matrix_sync(fragment<Use, m, n, k, T, Layout>& to,
                                 const typename pop_emulator::WmmaElement<T>::Memory* from,
                                 unsigned stride) {
  static_assert(!std::is_void_v<Layout>, "an accumulator needs mem_row_major or mem_col_major");
  pop_emulator::wmma_load(to.pop_kind, to.x, from, stride, std::is_same_v<Layout, col_major>);
}

template <int m, int n, int k, class T>
POP_INLINE void load_matrix_sync(fragment<accumulator, m, n, k, T>& to,
                                 const typename pop_emulator::WmmaElement<T>::Memory* from,
                                 unsigned stride, layout_t layout) {
  pop_emulator::wmma_load(to.pop_kind, to.x, from, stride, layout == mem_col_major);
}

template <int m, int n, int k, class T>
POP_INLINE void store_matrix_sync(typename pop_emulator::WmmaElement<T>::Memory* to,
                                  const fragment<accumulator, m, n, k, T>& from, unsigned stride,
                                  layout_t layout) {
  pop_emulator::wmma_store(from.pop_kind, from.x, to, stride, layout == mem_col_major);
}

template <int m, int n, int k, class D, class T, class LayoutA, class LayoutB, class C>
POP_INLINE void mma_sync(fragment<accumulator, m, n, k, D>& d,
                         const fragment<matrix_a, m, n, k, T, LayoutA>& a,
                         const fragment<matrix_b, m, n, k, T, LayoutB>& b,
                         const fragment<accumulator, m, n, k, C>& c, bool saturate = false) {
  using namespace pop_emulator;
  static_assert(wmma_sums_fit(WmmaElement<T>::type, WmmaElement<C>::type) &&
                    wmma_sums_fit(WmmaElement<T>::type, WmmaElement<D>::type),
                "the accumulator's type does not go with that of the factors");
  wmma_multiply(d.pop_kind, d.x, a.pop_kind, a.x, b.pop_kind, b.x, c.pop_kind, c.x, saturate,
                false);
}

POP_INLINE void bmma_sync(
    fragment<accumulator, 8, 8, 128, int>& d,
    const fragment<matrix_a, 8, 8, 128, experimental::precision::b1, row_major>& a,
    const fragment<matrix_b, 8, 8, 128, experimental::precision::b1, col_major>& b,
    const fragment<accumulator, 8, 8, 128, int>& c,
    experimental::bmmaBitOp op = experimental::bmmaBitOpXOR,
    experimental::bmmaAccumulateOp = experimental::bmmaAccumulateOpPOPC) {
  pop_emulator::wmma_multiply(d.pop_kind, d.x, a.pop_kind, a.x, b.pop_kind, b.x, c.pop_kind, c.x,
                              false, op == experimental::bmmaBitOpXOR);
}

POP_INLINE float __float_to_tf32(float x) {
  return __uint_as_float(pop_emulator::to_tf32(x, pop_emulator::Rounding::nearest_away));
}

}  // namespace nvcuda::wmma
