// The tensor cores and the asynchronous copies. The inputs are small whole numbers, so that sums
// are exact. A line shows the first words of a result, in the order of the lanes, and a digest.
#include <cuda_fp8.h>
#include <mma.h>

#include <string>

#include "../hopper.cuh"

namespace wmma = nvcuda::wmma;

constexpr int words = 8192;
uint32_t *in, *addends, *out;  // managed

template <class T>
void fill(uint32_t* to) {
  static uint32_t state = 1;
  for (size_t i = 0; i < words * 4 / sizeof(T); ++i) {
    state = state * 1664525 + 1013904223;
    const float x = (state >> 16) % 3 + 1.0f;
    reinterpret_cast<T*>(to)[i] =
        std::is_integral_v<T> ? T(int(state >> 16)) : T(state >> 31 ? x : -x);
  }
}

template <class T>
void count_up() {
  for (size_t i = 0; i < words * 4 / sizeof(T); ++i)
    reinterpret_cast<T*>(in)[i] = T(float(i % 256));
}

void show(const std::string& name, int count, int shown = 8) {
  if (const cudaError_t error = cudaDeviceSynchronize()) {
    fprintf(stderr, "%s: %s\n", name.c_str(), cudaGetErrorString(error));
    exit(1);
  }
  uint64_t digest = 0;
  for (int i = 0; i < count; ++i)
    digest = (digest + out[i] + 1) * 0x9e3779b97f4a7c15 ^ digest >> 29;
  printf("%s:", name.c_str());
  for (int i = 0; i < shown; ++i) printf(" %x", out[i]);
  printf(" all=%06x\n", unsigned(digest >> 40));
  memset(out, 0, words * 4);
}

template <class Job>
__global__ void on_device(Job job, const uint32_t* in, const uint32_t* addends, uint32_t* out) {
  job(in, addends, out);
}
#define JOB [=] __device__(const uint32_t* in, const uint32_t* addends, uint32_t* out)

template <class Job>
void launch(int threads, Job job) {
  on_device<<<1, threads>>>(job, in, addends, out);
}

#define D2 "{%0, %1}"
#define D4 "{%0, %1, %2, %3}"
#define MMA_ON(T, letter, form, d, a, b)                                                         \
  launch(                                                                                        \
      32, JOB {                                                                                  \
        const T* x = reinterpret_cast<const T*>(in) + 12 * threadIdx.x;                          \
        T* sums = reinterpret_cast<T*>(out) + 4 * threadIdx.x;                                   \
        memcpy(sums, reinterpret_cast<const T*>(addends) + 4 * threadIdx.x, 4 * sizeof(T));      \
        asm volatile("mma.sync.aligned." form " " d ", " a ", " b ", " d ";" : letter(sums, x)); \
      });                                                                                        \
  show("mma." form, 32 * sizeof(T))
#define IN_WORDS(s, x)                \
  "+r"(s[0]), "+r"(s[1]), "+r"(s[2]), \
      "+r"(s[3]) : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(x[4]), "r"(x[5])
#define IN_DOUBLES(s, x)              \
  "+d"(s[0]), "+d"(s[1]), "+d"(s[2]), \
      "+d"(s[3])                      \
      : "d"(x[0]),                    \
        "d"(x[1]),                    \
        "d"(x[2]),                    \
        "d"(x[3]),                    \
        "d"(x[4]),                    \
        "d"(x[5]),                    \
        "d"(x[6]),                    \
        "d"(x[7]),                    \
        "d"(x[8]),                    \
        "d"(x[9]),                    \
        "d"(x[10]),                   \
        "d"(x[11])
#define SHORT_MMA(form, d) MMA_ON(uint32_t, IN_WORDS, form, d, "{%4, %5}", "{%8}")
#define LONG_MMA(form, d) MMA_ON(uint32_t, IN_WORDS, form, d, "{%4, %5, %6, %7}", "{%8, %9}")
#define SMALL_MMA(form) MMA_ON(uint32_t, IN_WORDS, form, D2, "{%4}", "{%8}")

void mma_forms() {
  fill<half>(in), fill<half>(addends);
  SHORT_MMA("m16n8k8.row.col.f16.f16.f16.f16", D2);
  LONG_MMA("m16n8k16.row.col.f16.f16.f16.f16", D2);
  fill<float>(addends);
  SHORT_MMA("m16n8k8.row.col.f32.f16.f16.f32", D4);
  LONG_MMA("m16n8k16.row.col.f32.f16.f16.f32", D4);
  fill<nv_bfloat16>(in);
  SHORT_MMA("m16n8k8.row.col.f32.bf16.bf16.f32", D4);
  LONG_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", D4);
  fill<float>(in);
  SHORT_MMA("m16n8k4.row.col.f32.tf32.tf32.f32", D4);
  LONG_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", D4);
  fill<__nv_fp8_e4m3>(in);
  LONG_MMA("m16n8k32.row.col.f32.e4m3.e4m3.f32", D4);
  LONG_MMA("m16n8k32.row.col.f32.e5m2.e4m3.f32", D4);
  fill<uint8_t>(in), fill<uint8_t>(addends);
  SMALL_MMA("m8n8k16.row.col.s32.s8.s8.s32");
  SHORT_MMA("m16n8k16.row.col.s32.u8.s8.s32", D4);
  LONG_MMA("m16n8k32.row.col.satfinite.s32.s8.u8.s32", D4);
  SMALL_MMA("m8n8k32.row.col.s32.s4.u4.s32");
  LONG_MMA("m16n8k64.row.col.s32.u4.s4.s32", D4);
  SMALL_MMA("m8n8k128.row.col.s32.b1.b1.s32.xor.popc");
  LONG_MMA("m16n8k256.row.col.s32.b1.b1.s32.and.popc", D4);
  fill<double>(in), fill<double>(addends);
  MMA_ON(double, IN_DOUBLES, "m8n8k4.row.col.f64.f64.f64.f64", D2, "{%4}", "{%12}");
  MMA_ON(double, IN_DOUBLES, "m16n8k4.row.col.f64.f64.f64.f64", D4, "{%4, %5}", "{%12}");
  MMA_ON(double, IN_DOUBLES, "m16n8k16.row.col.f64.f64.f64.f64", D4,
         "{%4, %5, %6, %7, %8, %9, %10, %11}", "{%12, %13, %14, %15}");
}

// The text has four registers, a row of shared memory in %4, and one of global memory in %5.
#define MOVE(text)                                                                    \
  launch(                                                                             \
      32, JOB {                                                                       \
        __shared__ uint4 rows[32];                                                    \
        const int lane = threadIdx.x;                                                 \
        const uint4* source = reinterpret_cast<const uint4*>(in);                     \
        uint4 x = source[32 + lane];                                                  \
        rows[lane] = source[lane];                                                    \
        __syncwarp();                                                                 \
        asm volatile(text ";"                                                         \
                     : "+r"(x.x), "+r"(x.y), "+r"(x.z), "+r"(x.w)                     \
                     : "r"(address_of(&rows[lane * 5 % 32])), "l"(&source[64 + lane]) \
                     : "memory");                                                     \
        __syncwarp();                                                                 \
        reinterpret_cast<uint4*>(out)[2 * lane] = x;                                  \
        reinterpret_cast<uint4*>(out)[2 * lane + 1] = rows[lane];                     \
      });                                                                             \
  show(text, 256, 16)

void moves() {
  for (int i = 0; i < 2 * words; ++i) reinterpret_cast<uint16_t*>(in)[i] = i;
  MOVE("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%4]");
  MOVE("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%4]");
  MOVE("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4]");
  MOVE("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%4], {%0, %1}");
  MOVE("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%4], {%0, %1, %2, %3}");
  MOVE("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1");
  MOVE("cp.async.ca.shared.global [%4+8], [%5], 8; cp.async.wait_all");
  MOVE("cp.async.cg.shared.global.L2::128B [%4], [%5], 16, 6; cp.async.wait_all");
  MOVE(
      "{ .reg .pred p; setp.lt.u32 p, %0, 0x1400000; cp.async.ca.shared.global [%4], [%5], 4, p; } "
      "cp.async.wait_all");
}

// Each element of the matrix is its own number, so the line shows where lanes 0 and 1 have theirs.
template <class Use, int m, int n, int k, class T, class Stored, class Layout>
void wmma_layout(const std::string& name) {
  using Fragment = wmma::fragment<Use, m, n, k, T, Layout>;
  constexpr bool is_a = std::is_same_v<Use, wmma::matrix_a>,
                 is_b = std::is_same_v<Use, wmma::matrix_b>;
  constexpr int length = std::is_same_v<Layout, wmma::col_major> ? (is_b ? k : m) : (is_a ? k : n);
  count_up<Stored>();
  launch(
      32, JOB {
        Fragment fragment;
        const Stored* matrix = reinterpret_cast<const Stored*>(in);
        constexpr int stride = length * sizeof(Stored) < 16 ? 16 / sizeof(Stored) : length;
        if constexpr (std::is_void_v<Layout>) {
          wmma::load_matrix_sync(fragment, matrix, stride, wmma::mem_row_major);
        } else {
          wmma::load_matrix_sync(fragment, matrix, stride);
        }
        for (int i = 0; i < Fragment::num_elements; ++i) {
          out[threadIdx.x * Fragment::num_elements + i] = unsigned(float(fragment.x[i]));
        }
      });
  show(name, 512, 2 * Fragment::num_elements);
}

template <int m, int n, int k, class T, class Stored, class Sum>
void wmma_product(const std::string& name) {
  fill<Stored>(in), fill<Sum>(addends);
  launch(
      32, JOB {
        wmma::fragment<wmma::matrix_a, m, n, k, T, wmma::row_major> a;
        wmma::fragment<wmma::matrix_b, m, n, k, T, wmma::col_major> b;
        wmma::fragment<wmma::accumulator, m, n, k, Sum> sums;
        wmma::load_matrix_sync(a, reinterpret_cast<const Stored*>(in), 128);
        wmma::load_matrix_sync(b, reinterpret_cast<const Stored*>(in + 64), 128);
        wmma::load_matrix_sync(sums, reinterpret_cast<const Sum*>(addends), 32,
                               wmma::mem_row_major);
        if constexpr (k == 128) {
          wmma::bmma_sync(sums, a, b, sums);
        } else {
          wmma::mma_sync(sums, a, b, sums);
        }
        wmma::store_matrix_sync(reinterpret_cast<Sum*>(out), sums, 32, wmma::mem_col_major);
      });
  show(name + " matmul", 1024);
}

template <int m, int n, int k, class T, class Stored, class Sum>
void wmma_form(const std::string& type) {
  const std::string name = "wmma " + std::to_string(m) + "x" + std::to_string(n) + " " + type;
  wmma_layout<wmma::matrix_a, m, n, k, T, Stored, wmma::row_major>(name + " a by rows");
  wmma_layout<wmma::matrix_a, m, n, k, T, Stored, wmma::col_major>(name + " a by columns");
  wmma_layout<wmma::matrix_b, m, n, k, T, Stored, wmma::row_major>(name + " b by rows");
  wmma_layout<wmma::matrix_b, m, n, k, T, Stored, wmma::col_major>(name + " b by columns");
  wmma_layout<wmma::accumulator, m, n, k, Sum, Sum, void>(name + " sums");
  wmma_product<m, n, k, T, Stored, Sum>(name);
}

template <class T, class Sum>
void wmma_shapes(const std::string& type) {
  wmma_form<16, 16, 16, T, T, Sum>(type);
  wmma_form<32, 8, 16, T, T, Sum>(type);
  wmma_form<8, 32, 16, T, T, Sum>(type);
}

void wmma_forms() {
  wmma_shapes<half, half>("half");
  wmma_shapes<nv_bfloat16, float>("bfloat16");
  wmma_shapes<unsigned char, int>("bytes");
  wmma_form<16, 16, 8, wmma::precision::tf32, float, float>("tf32");
  wmma_form<8, 8, 4, double, double, double>("double");
  wmma_product<16, 16, 16, half, half, float>("wmma half to float");
  wmma_product<16, 16, 16, signed char, signed char, int>("wmma signed bytes");
  wmma_product<8, 8, 32, wmma::experimental::precision::s4, uint8_t, int>("wmma s4");
  wmma_product<8, 8, 128, wmma::experimental::precision::b1, uint8_t, int>("wmma b1");
}

#define D12 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11}"
#define D40                                                                                     \
  "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, " \
  "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, "  \
  "%38, %39}"
#define FOUR(i) "+r"(d[i]), "+r"(d[i + 1]), "+r"(d[i + 2]), "+r"(d[i + 3])
#define FROM_SHARED ", %44, %45, "
#define FROM_REGISTERS ", {%40, %41, %42, %43}, %45, "

// The two offsets are 2,048 and 1,024 bytes, and `bits` are added to both descriptors.
#define WGMMA_WITH(bits, form, sums, rest)                                                         \
  launch(                                                                                          \
      128, JOB {                                                                                   \
        __shared__ __align__(1024) uint4 tile[1280];                                               \
        for (int i = threadIdx.x; i < 1280; i += 128)                                              \
          tile[i] = reinterpret_cast<const uint4*>(in)[i];                                         \
        PROXY_FENCE();                                                                             \
        __syncthreads();                                                                           \
        const uint64_t b =                                                                         \
            ((address_of(tile) & 0x3ffff) >> 4 | 128 << 16 | uint64_t{64} << 32) + (bits);         \
        const uint4 a = tile[threadIdx.x];                                                         \
        uint32_t d[40];                                                                            \
        memcpy(d, addends + 40 * threadIdx.x, sizeof d);                                           \
        asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." form " " sums rest  \
                     "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"         \
                     : FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24),          \
                       FOUR(28), FOUR(32), FOUR(36)                                                \
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b + 512), "l"(b)                \
                     : "memory");                                                                  \
        memcpy(out + 40 * threadIdx.x, d, sizeof d);                                               \
      });                                                                                          \
  show(                                                                                            \
      "wgmma." form rest " + " + std::to_string((bits) >> 62) + "," + std::to_string((bits) % 64), \
      5120)

void wgmma_forms() {
  constexpr uint64_t widest = uint64_t{1} << 62;
  fill<nv_bfloat16>(in), fill<float>(addends);
  for (uint64_t swizzle = 0; swizzle < 4; ++swizzle) {
    WGMMA_WITH(swizzle << 62, "m64n80k16.f32.bf16.bf16", D40, FROM_SHARED "1, 1, 1, 0, 0");
    WGMMA_WITH(swizzle << 62, "m64n80k16.f32.bf16.bf16", D40, FROM_SHARED "1, 1, -1, 1, 1");
  }
  for (const uint64_t bits : {widest + 6, widest + 8, widest + 16 + (uint64_t{2} << 49)}) {
    WGMMA_WITH(bits, "m64n24k16.f32.bf16.bf16", D12, FROM_REGISTERS "0, -1, 1, 0");
  }
  fill<float>(in);
  WGMMA_WITH(widest, "m64n8k8.f32.tf32.tf32", D4, FROM_SHARED "1, 1, 1");
  WGMMA_WITH(widest, "m64n8k8.f32.tf32.tf32", D4, FROM_REGISTERS "1, 1, 1");
  fill<__nv_fp8_e4m3>(in);
  WGMMA_WITH(widest, "m64n24k32.f32.e4m3.e4m3", D12, FROM_SHARED "1, 1, 1");
  WGMMA_WITH(widest, "m64n8k32.f32.e5m2.e4m3", D4, FROM_REGISTERS "1, 1, 1");
  fill<half>(in);
  WGMMA_WITH(widest, "m64n8k16.f32.f16.f16", D4, FROM_REGISTERS "1, 1, 1, 1");
  fill<half>(addends);
  WGMMA_WITH(widest, "m64n16k16.f16.f16.f16", D4, FROM_SHARED "1, 1, 1, 0, 0");
  fill<uint8_t>(in), fill<int>(addends);
  WGMMA_WITH(widest, "m64n8k32.s32.s8.u8", D4, FROM_SHARED "1");
}

// A GPU cuts off the sums within an instruction, where the emulator rounds them.
template <int k, class T, class Stored>
void rounding(const char* name) {
  for (int i = 0; i < 512; ++i) reinterpret_cast<Stored*>(in)[i] = Stored(1 / (1 + i % 37 * 0.31f));
  launch(
      32, JOB {
        wmma::fragment<wmma::matrix_a, 16, 16, k, T, wmma::row_major> a;
        wmma::fragment<wmma::matrix_b, 16, 16, k, T, wmma::col_major> b;
        wmma::fragment<wmma::accumulator, 16, 16, k, float> sums;
        wmma::fill_fragment(sums, 0.1f);
        wmma::load_matrix_sync(a, reinterpret_cast<const Stored*>(in), 16);
        wmma::load_matrix_sync(b, reinterpret_cast<const Stored*>(in) + 256, 16);
        for (int turn = 0; turn < 8; ++turn) wmma::mma_sync(sums, a, b, sums);
        wmma::store_matrix_sync(reinterpret_cast<float*>(out), sums, 16, wmma::mem_row_major);
      });
  cudaDeviceSynchronize();
  printf("eight sums of %s ~4e-6:", name);
  for (int i = 0; i < 6; ++i) printf(" %.9g", reinterpret_cast<float*>(out)[41 * i]);
  printf("\n");
  memset(out, 0, words * 4);
}

struct Box {
  int rank;
  cuuint64_t sizes[5];
  cuuint32_t sides[5];
  int corner[5];
  int swizzle = 0, type = CU_TENSOR_MAP_DATA_TYPE_UINT16, element_bytes = 2;
  cuuint32_t step = 1;
  int fill = 0, offset = 0;  // of the tile in shared memory
};

CUresult encode(CUtensorMap& map, const Box& box, void* tensor) {
  cuuint64_t strides[5] = {box.sizes[0] * box.element_bytes};
  for (int d = 1; d < 5; ++d) strides[d] = strides[d - 1] * box.sizes[d];
  const cuuint32_t steps[5] = {1, box.step, 1, 1, 1};
  return cuTensorMapEncodeTiled(&map, CUtensorMapDataType(box.type), box.rank, tensor, box.sizes,
                                strides, box.sides, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                CUtensorMapSwizzle(box.swizzle), CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                CUtensorMapFloatOOBfill(box.fill));
}

#define TMA(text)                                                                                \
  asm volatile(text ";" ::"r"(address_of(tile) + box.offset), "l"(&map), "r"(address_of(&full)), \
               "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3]), "r"(at[4]), "l"(out)              \
               : "memory")
#define TMA_LOAD(rank, corner)                                 \
  TMA("cp.async.bulk.tensor." #rank                            \
      "d.shared::cluster.global.mbarrier::complete_tx::bytes " \
      "[%0], [%1, {" corner "}], [%2]")

enum class Copy { load, store, add, greatest, add_plainly };

__global__ void copy_box(Copy copy, const __grid_constant__ CUtensorMap map, Box box, int bytes,
                         const uint32_t* in, uint32_t* out) {
  __shared__ __align__(1024) uint32_t tile[1024];
  __shared__ uint64_t full;
  const int* at = box.corner;
  for (int i = 0; i < 1024; ++i) tile[i] = in[i];
  MBARRIER_INIT(full, 1);
  if (copy == Copy::store)
    TMA("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {%3, %4}], [%0]");
  if (copy == Copy::add)
    TMA("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%1, {%3, %4}], [%0]");
  if (copy == Copy::greatest)
    TMA("cp.reduce.async.bulk.tensor.2d.global.shared::cta.max.bulk_group [%1, {%3, %4}], [%0]");
  if (copy == Copy::add_plainly)
    TMA("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.noftz.f16 [%8], [%0], 64");
  TMA("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0");
  if (copy != Copy::load) return;
  MBARRIER_EXPECT(full, bytes);
  if (box.rank == 1) TMA_LOAD(1, "%3");
  if (box.rank == 2) TMA_LOAD(2, "%3, %4");
  if (box.rank == 3) TMA_LOAD(3, "%3, %4, %5");
  if (box.rank == 4) TMA_LOAD(4, "%3, %4, %5, %6");
  if (box.rank == 5) TMA_LOAD(5, "%3, %4, %5, %6, %7");
  MBARRIER_WAIT(full, 0);
  for (int i = 0; i < 1024; ++i) out[i] = tile[(i % 32 * 36 + i / 32) % 1024];  // a diagonal first
}

void tma(const std::string& name, const Box& box, Copy copy = Copy::load) {
  CUtensorMap map;
  if (const CUresult result = encode(map, box, copy == Copy::load ? in : out)) {
    return void(printf("TMA %s: error %d\n", name.c_str(), result));
  }
  int bytes = box.element_bytes;
  for (int d = 0; d < box.rank; ++d) bytes *= d == 1 ? box.sides[d] / box.step : box.sides[d];
  if (copy != Copy::load) memcpy(out, addends, 4096);
  copy_box<<<1, 1>>>(copy, map, box, bytes, in, out);
  show("TMA " + name, 1024, 12);
}

void tma_forms() {
  for (int i = 0; i < 2 * words; ++i) reinterpret_cast<uint16_t*>(in)[i] = i;
  tma("1d", {1, {100}, {64}, {56}});
  tma("2d before the start", {2, {72, 20}, {32, 12}, {-8, -1}});
  tma("2d in steps of 2", {2, {72, 20}, {32, 12}, {8, 11}, 0, 1, 2, 2});
  tma("3d", {3, {16, 5, 7}, {16, 4, 3}, {8, 2, 5}});
  tma("4d", {4, {8, 3, 4, 5}, {8, 2, 3, 4}, {0, 1, -1, 2}});
  tma("5d", {5, {8, 3, 2, 3, 4}, {8, 2, 2, 2, 3}, {0, 1, 0, 2, 1}});
  for (const int swizzle : {1, 2, 3}) {
    const std::string name = "swizzle " + std::to_string(swizzle);
    tma(name, {2, {72, 20}, {8u << swizzle, 16}, {16, 6}, swizzle});
    tma(name + " off its pattern",
        {2, {72, 20}, {8u << swizzle, 16}, {0, 0}, swizzle, 1, 2, 1, 0, 384});
    tma(name + " store", {2, {72, 20}, {8u << swizzle, 16}, {16, 6}, swizzle}, Copy::store);
  }
  tma("NaN for halves", {2, {8, 2}, {32, 4}, {0, 0}, 0, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, 1, 1});
  tma("NaN for floats", {2, {8, 2}, {32, 4}, {0, 0}, 0, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4, 1, 1});
  tma("tf32", {2, {32, 200}, {32, 8}, {0, 120}, 0, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 4});
  tma("odd stride", {2, {12, 4}, {8, 4}});
  tma("odd row", {2, {16, 4}, {4, 4}});
  tma("long side", {2, {16, 400}, {8, 257}});
  tma("row beyond its swizzle", {2, {128, 4}, {32, 4}, {}, 1});
  tma("NaN for integers", {2, {16, 4}, {8, 4}, {}, 0, 1, 2, 1, 1});
  fill<half>(in), fill<half>(addends);
  tma("add halves", {2, {24, 9}, {16, 8}, {0, 0}, 0, CU_TENSOR_MAP_DATA_TYPE_FLOAT16}, Copy::add);
  tma("add halves without a map", {2, {24, 9}, {16, 8}}, Copy::add_plainly);
  tma("greatest int", {2, {24, 9}, {16, 8}, {12, 0}, 0, CU_TENSOR_MAP_DATA_TYPE_INT32, 4},
      Copy::greatest);
}

// Each block gets a multicast from block 0, and from the other a bulk copy and a st.async.
__global__ void __cluster_dims__(2) exchange(const uint32_t* in, uint32_t* out) {
  __shared__ __align__(16) uint32_t own[4], got[12];
  __shared__ uint64_t full;
  for (int i = 0; i < 4; ++i) own[i] = 16 * blockIdx.x + i;
  MBARRIER_INIT(full, 1);
  MBARRIER_EXPECT(full, sizeof got);
  asm volatile(
      "{ .reg .b32 rank, there, barrier; .reg .b16 both; .reg .pred first;"
      "barrier.cluster.arrive; barrier.cluster.wait;"
      "mov.u32 rank, %%cluster_ctarank; setp.eq.u32 first, rank, 0; xor.b32 rank, rank, 1;"
      "mapa.shared::cluster.u32 there, %0, rank; mapa.shared::cluster.u32 barrier, %1, rank;"
      "mov.b16 both, 3;"
      "@first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
      "  [%0], [%3], 16, [%1], both;"
      "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes"
      "  [there+16], [%2], 16, [barrier];"
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32"
      "  [there+32], {rank, %4, rank, %4}, [barrier]; }" ::"r"(address_of(got)),
      "r"(address_of(&full)), "r"(address_of(own)), "l"(in), "r"(7 + blockIdx.x)
      : "memory");
  MBARRIER_WAIT(full, 0);
  for (int i = 0; i < 12; ++i) out[12 * blockIdx.x + i] = got[i];
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// After each step, which of the two parities count as over?
__global__ void phases(uint32_t* out) {
  __shared__ uint64_t barrier;
#define THEN(text)                                                     \
  asm volatile("{ .reg .b64 state; .reg .pred even, odd;" text         \
               "; mbarrier.test_wait.parity.shared.b64 even, [%1], 0;" \
               "mbarrier.test_wait.parity.shared.b64 odd, [%1], 1;"    \
               "selp.b32 %0, 0x10, 0, even; @odd add.u32 %0, %0, 1; }" \
               : "=r"(*out++)                                          \
               : "r"(address_of(&barrier))                             \
               : "memory")
  THEN("mbarrier.init.shared.b64 [%1], 3");
  THEN("mbarrier.arrive.shared.b64 state, [%1], 2");
  THEN("mbarrier.arrive_drop.shared.b64 state, [%1]");
  THEN("mbarrier.expect_tx.shared.b64 [%1], 32; mbarrier.arrive.shared.b64 state, [%1], 2");
  THEN("mbarrier.complete_tx.shared.b64 [%1], 32");
  THEN("mbarrier.arrive.noComplete.shared.b64 state, [%1], 1");
  THEN("mbarrier.arrive.shared.b64 state, [%1]");
}

int main() {
  for (uint32_t** array : {&in, &addends, &out}) cudaMallocManaged(array, words * 4);
  memset(out, 0, words * 4);
  mma_forms();
  moves();
  wmma_forms();
  wgmma_forms();
  rounding<16, half, half>("halves");
  rounding<16, nv_bfloat16, nv_bfloat16>("bfloat16");
  rounding<8, wmma::precision::tf32, float>("tf32");
  tma_forms();
  exchange<<<2, 1>>>(in, out);
  show("cluster", 24, 24);
  phases<<<1, 1>>>(out);
  show("mbarrier", 7, 7);
}
