// The results and statuses of cuBLAS and cuBLASLt.
// Some calls are wrong on purpose.
#include <cublasLt.h>
#include <cublasXt.h>
#include <cublas_v2.h>
#include <cuda_fp8.h>

#include "library_arrays.cuh"

constexpr cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T, H = CUBLAS_OP_C;
constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER, upper = CUBLAS_FILL_MODE_UPPER;
constexpr cublasSideMode_t left = CUBLAS_SIDE_LEFT, right = CUBLAS_SIDE_RIGHT;
constexpr cublasDiagType_t unit = CUBLAS_DIAG_UNIT, non_unit = CUBLAS_DIAG_NON_UNIT;
const float zero = 0, one = 1, two = 2, minus = -1;
const cuComplex z = {2, -1};
cublasHandle_t h;

void vectors() {
  Array<float> x(24, 1), y(24, 2), result(1);
  cuComplex *cx = x.as<cuComplex>(), *cy = y.as<cuComplex>();
  float f = 0;
  int i = 0;
  cuComplex c{};
  const auto number = [](const char* name, int status, const auto& value) {
    show(name, status, value);
  };
  number("dot", cublasSdot(h, 8, x, 3, y, -2, &f), f);
  number("dot of nothing", cublasSdot(h, 0, x, 1, y, 1, &f), f);
  number("dotu", cublasCdotu(h, 12, cx, 1, cy, 1, &c), c.y);
  number("dotc", cublasCdotc(h, 12, cx, 1, cy, 1, &c), c.y);
  number("asum", cublasSasum(h, 12, x, 2, &f), f);
  number("complex asum", cublasScasum(h, 12, cx, 1, &f), f);
  number("nrm2 ~1e-6", cublasSnrm2(h, 24, x, 1, &f), f);
  number("amax", cublasIsamax(h, 24, y, 1, &i), i);
  number("amin", cublasIsamin(h, 12, y, 2, &i), i);
  number("complex amax", cublasIcamax(h, 12, cx, 1, &i), i);
  number("amax of nothing", cublasIsamax(h, 0, y, 1, &i), i);
  show("axpy", cublasSaxpy(h, 8, &two, x, -3, y, 2), y);
  show("axpy of a negative length", cublasSaxpy(h, -1, &two, x, 1, y, 1), y);
  show("complex axpy", cublasCaxpy(h, 12, &z, cx, 1, cy, 1), y);
  show("scal", cublasSscal(h, 12, &minus, y, 2), y);
  show("complex scal by a real", cublasCsscal(h, 6, &two, cy, 2), y);
  show("rot", cublasSrot(h, 24, x, 1, y, 1, &two, &minus), x);
  show("swap", cublasSswap(h, 12, x, 2, y, 1), y);
  show("copy", cublasScopy(h, 12, x, 1, y, -2), y);
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
  show("dot on the device", cublasSdot(h, 4, x, 1, y, 1, result), result);
  show("alpha on the device", cublasSscal(h, 24, result, x, 1), x);
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);

  float host[6] = {1, 2, 3, 4, 5, 6};
  show("SetVector", cublasSetVector(3, 4, host, 2, y, 3), y);
  show("SetMatrix", cublasSetMatrix(2, 2, 4, host, 3, y, 5), y);
  number("GetMatrix", cublasGetMatrix(2, 2, 4, y, 5, host, 4), host[5]);
  show("SetVector without a step", cublasSetVector(3, 4, host, 0, y, 1));
}

void matrices() {
  Array<float> a(128, 3), b(128, 4), c(128, 5), x(16, 6), y(16, 7);
  cuComplex *ca = a.as<cuComplex>(), *cb = b.as<cuComplex>(), *cc = c.as<cuComplex>();
  show("gemv", cublasSgemv(h, N, 5, 7, &two, a, 6, x, 2, &minus, y, 1), y);
  show("gemv transposed", cublasSgemv(h, T, 5, 7, &one, a, 6, x, -1, &zero, y, 2), y);
  show("symv", cublasSsymv(h, upper, 5, &one, a, 6, x, 1, &one, y, 1), y);
  show("ger", cublasSger(h, 5, 7, &two, x, 1, y, 2, c, 6), c);
  show("gerc", cublasCgerc(h, 3, 4, &z, ca, 1, cb, 1, cc, 3), c);
  show("geam", cublasSgeam(h, T, N, 5, 7, &two, a, 8, &minus, b, 6, c, 5), c);
  show("geam without B", cublasSgeam(h, T, N, 5, 7, &one, a, 8, &zero, nullptr, 5, c, 5), c);
  show("dgmm", cublasSdgmm(h, right, 5, 7, a, 5, x, 2, c, 6), c);
  show("syrk", cublasSsyrk(h, lower, T, 5, 7, &two, a, 8, &one, c, 6), c);
  show("symm", cublasSsymm(h, right, lower, 5, 7, &one, a, 8, b, 5, &minus, c, 6), c);
  show("trmm", cublasStrmm(h, left, upper, T, non_unit, 5, 7, &two, a, 6, b, 5, c, 5), c);
  show("trsv", cublasStrsv(h, lower, N, unit, 5, a, 6, x, 2), x);
  show("trsm", cublasStrsm(h, right, upper, T, unit, 7, 4, &two, a, 6, b, 8), b);
  show("complex trsm", cublasCtrsm(h, left, lower, H, unit, 3, 4, &z, ca, 4, cb, 3), b);

  show("gemv with a short lda", cublasSgemv(h, T, 5, 7, &one, a, 4, x, 1, &one, y, 1));
  show("gemv without a step", cublasSgemv(h, N, 5, 7, &one, a, 5, x, 0, &one, y, 1));
  show("geam transposing in place", cublasSgeam(h, T, N, 5, 5, &one, c, 5, &zero, b, 5, c, 5));
}

void factorisations() {
  Array<float> a(18), inverse(9), sides(6, 8);
  Array<int> pivots(6), info(2);
  Array<double> pointers(4);
  a.set({1, 4, 2, 3, 4, 1, 2, 8, 5, /* a singular one */ 1, 2, 4, 2, 4, 8, 1, 0, 2});
  float* const addresses[] = {a, a + 9, inverse, sides};
  cudaMemcpy(pointers, addresses, sizeof addresses, cudaMemcpyHostToDevice);
  float** const all = pointers.as<float*>();
  int wrong = -1;
  show("getrf's info", cublasSgetrfBatched(h, 3, all, 3, pivots, info, 2), info);
  pivots.set({0, 0, 0}, 3);  // those of the singular matrix mean nothing
  show("getrf's pivots", 0, pivots);
  show("getri ~1e-5+1e-6", cublasSgetriBatched(h, 3, all, 3, pivots, all + 2, 3, info, 1), inverse);
  for (const cublasOperation_t operation : {N, T}) {
    show("getrs ~1e-5+1e-5",
         cublasSgetrsBatched(h, operation, 3, 2, all, 3, pivots, all + 3, 3, &wrong, 1), sides);
  }
}

template <class In, class Out, class Scale>
void gemm_ex(const char* name, cudaDataType in, cudaDataType out, cublasComputeType_t compute,
             int lda = 20) {
  Array<In> a(20 * 8, 1), b(16 * 12, 2);
  Array<Out> c(8 * 12, 3);
  const Scale alpha = Scale(1.0f), beta = Scale(1.0f);
  show(name,
       cublasGemmEx(h, T, N, 8, 12, 16, &alpha, a, in, lda, b, in, 16, &beta, c, out, 8, compute,
                    CUBLAS_GEMM_DEFAULT),
       c);
}

void gemms() {
  Array<float> a(256, 1), b(256, 2), c(256, 3);
  Array<double> da(128, 1), db(128, 2), dc(128, 3), pointers(6);
  Array<half> ha(64, 1), hb(64, 2), hc(64, 3);
  const double d_two = 2;
  const half h_two = 2.0f;
  const cuDoubleComplex dz = {2, -1};
  for (const cublasOperation_t p : {N, T}) {
    for (const cublasOperation_t q : {N, T}) {
      show("Sgemm", cublasSgemm(h, p, q, 5, 7, 9, &two, a, 10, b, 11, &minus, c, 6), c);
    }
  }
  show("Sgemm with k of 0", cublasSgemm(h, N, N, 5, 7, 0, &two, a, 5, b, 1, &two, c, 6), c);
  show("Dgemm", cublasDgemm(h, N, T, 5, 7, 9, &d_two, da, 5, db, 7, &d_two, dc, 6), dc);
  show("Hgemm", cublasHgemm(h, N, N, 5, 7, 8, &h_two, ha, 5, hb, 8, &h_two, hc, 6), hc);
  show("Cgemm",
       cublasCgemm(h, H, T, 5, 7, 9, &z, a.as<cuComplex>(), 9, b.as<cuComplex>(), 8, &z,
                   c.as<cuComplex>(), 5),
       c);
  using Z = cuDoubleComplex;
  show("Zgemm",
       cublasZgemm(h, N, H, 5, 7, 3, &dz, da.as<Z>(), 5, db.as<Z>(), 8, &dz, dc.as<Z>(), 5), dc);
  show("strided",
       cublasSgemmStridedBatched(h, N, N, 4, 5, 6, &one, a, 4, 30, b, 6, 0, &one, c, 4, 21, 3), c);
  float* const addresses[] = {a + 40, a, b, b + 8, c + 60, c};
  cudaMemcpy(pointers, addresses, sizeof addresses, cudaMemcpyHostToDevice);
  float** const all = pointers.as<float*>();
  show("batched",
       cublasSgemmBatched(h, T, N, 4, 5, 6, &one, all, 6, all + 2, 6, &zero, all + 4, 4, 2), c);
  show("SgemmEx",
       cublasSgemmEx(h, N, N, 8, 8, 8, &two, ha, CUDA_R_16F, 8, hb, CUDA_R_16F, 8, &zero, c,
                     CUDA_R_32F, 8),
       c);

  using bf16 = __nv_bfloat16;
  gemm_ex<half, half, half>("fp16 sums", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F);
  gemm_ex<half, float, float>("fp16 to fp32", CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  gemm_ex<bf16, bf16, float>("bf16", CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
  gemm_ex<bf16, bf16, float>("bf16 as tf32", CUDA_R_16BF, CUDA_R_16BF,
                             CUBLAS_COMPUTE_32F_FAST_TF32);
  gemm_ex<float, float, float>("tf32", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
  gemm_ex<int8_t, int, int>("int8", CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
  gemm_ex<int8_t, float, float>("int8 to fp32", CUDA_R_8I, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  gemm_ex<int8_t, int, int>("int8 with an odd lda", CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, 17);
  gemm_ex<float, half, float>("fp32 to fp16", CUDA_R_32F, CUDA_R_16F, CUBLAS_COMPUTE_32F);
  gemm_ex<bf16, bf16, half>("bf16 with fp16 sums", CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_16F);

  show("short lda", cublasSgemm(h, T, N, 5, 7, 9, &one, a, 8, b, 9, &one, c, 5));
  show("short ldc", cublasSgemm(h, N, N, 5, 7, 9, &one, a, 5, b, 9, &one, c, 4));
  show("negative m", cublasSgemm(h, N, N, -1, 7, 9, &one, a, 5, b, 9, &one, c, 5));
  show("m of 0", cublasSgemm(h, N, N, 0, 7, 9, &one, a, 1, b, 9, &one, c, 1));
  show("no handle", cublasSgemm(nullptr, N, N, 5, 7, 9, &one, a, 5, b, 9, &one, c, 5));

  cublasXtHandle_t xt;
  int devices[] = {0};
  const float on_host[] = {1, 2, 3, 4};
  cublasXtCreate(&xt);
  cublasXtDeviceSelect(xt, 1, devices);
  float squared[4];
  const int status =
      cublasXtSgemm(xt, N, N, 2, 2, 2, &one, on_host, 2, on_host, 2, &zero, squared, 2);
  show("Xt", status, squared[2]);
  cublasXtDestroy(xt);
}

// D = alpha * Aᵀ · B + C, unless a test changes it.
struct Matmul {
  static constexpr int m = 128, n = 16, k = 32;

  explicit Matmul(cudaDataType in = CUDA_R_32F, cudaDataType out = CUDA_R_32F) {
    cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatrixLayoutCreate(&a, in, k, m, k);
    cublasLtMatrixLayoutCreate(&b, in, k, n, k);
    cublasLtMatrixLayoutCreate(&c, out, m, n, m);
    cublasLtMatrixLayoutCreate(&d, out, m, n, m);
    set(CUBLASLT_MATMUL_DESC_TRANSA, T);
  }

  template <class Value>
  int set(cublasLtMatmulDescAttributes_t name, Value value) {
    return cublasLtMatmulDescSetAttribute(operation, name, &value, sizeof value);
  }
  template <class Value>
  int set(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t name, Value value) {
    return cublasLtMatrixLayoutSetAttribute(layout, name, &value, sizeof value);
  }
  void reshape(cublasLtMatrixLayout_t layout, int64_t rows, int64_t columns, int64_t ld) {
    set(layout, CUBLASLT_MATRIX_LAYOUT_ROWS, rows);
    set(layout, CUBLASLT_MATRIX_LAYOUT_COLS, columns);
    set(layout, CUBLASLT_MATRIX_LAYOUT_LD, ld);
  }
  void epilogue(cublasLtEpilogue_t kind, void* bias, void* aux = nullptr) {
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, kind);
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, aux);
    set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t{aux ? m : 0});
  }

  // Returns the heuristic's status, if that finds no kernel.
  int run(const void* A, const void* B, const void* C, void* D, const float* alpha = &one) {
    static Array<float> workspace(1 << 18, 1, 0);
    const size_t bytes = 1 << 20;
    const auto handle = reinterpret_cast<cublasLtHandle_t>(h);
    cublasLtMatmulPreference_t preference;
    cublasLtMatmulPreferenceCreate(&preference);
    cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                         &bytes, sizeof bytes);
    cublasLtMatmulHeuristicResult_t best{};
    int found = 0;
    const int status =
        cublasLtMatmulAlgoGetHeuristic(handle, operation, a, b, c, d, preference, 1, &best, &found);
    if (status || !found) return status ? status : CUBLAS_STATUS_NOT_SUPPORTED;
    return cublasLtMatmul(handle, operation, alpha, A, a, B, b, C ? &one : &zero, C ? C : D, c, D,
                          d, &best.algo, workspace, bytes, nullptr);
  }

  cublasLtMatmulDesc_t operation;
  cublasLtMatrixLayout_t a, b, c, d;
};
constexpr int m = Matmul::m, n = Matmul::n, k = Matmul::k;

void layouts() {
  Array<float> a(2 * m * k, 1), b(k * n, 2), c(2 * m * n, 3), d(2 * m * n, 4), alphas(m, 5);
  show("Lt", Matmul().run(a, b, c, d), d);

  Matmul batched;
  for (const auto layout : {batched.a, batched.b, batched.c, batched.d}) {
    const int64_t stride = layout == batched.a ? m * k : layout == batched.b ? 0 : m * n;
    batched.set(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2);
    batched.set(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stride);
  }
  show("Lt batched", batched.run(a, b, c, d), d);
  batched.set(batched.b, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 3);
  show("Lt with different batch counts", batched.run(a, b, c, d));

  Matmul rows;
  for (const auto layout : {rows.a, rows.b, rows.c, rows.d}) {
    rows.set(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW);
    rows.set(layout, CUBLASLT_MATRIX_LAYOUT_LD, int64_t{layout == rows.a ? m : n});
  }
  show("Lt row-major", rows.run(a, b, c, d), d);
  rows.epilogue(CUBLASLT_EPILOGUE_BIAS, alphas);
  show("Lt row-major with a bias", rows.run(a, b, c, d));

  Matmul other;
  other.set(other.c, CUBLASLT_MATRIX_LAYOUT_LD, int64_t{0});
  show("Lt with one column for C", other.run(a, b, c, d), d);
  other = Matmul();
  other.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
  show("Lt with a vector for alpha", other.run(a, b, c, d, alphas), d);
  other = Matmul();
  other.set(CUBLASLT_MATMUL_DESC_TRANSA, N);
  show("Lt with shapes that do not fit", other.run(a, b, c, d));
  other = Matmul();
  other.reshape(other.a, k, m, k - 4);
  show("Lt with a short ld", other.run(a, b, c, d));
  other = Matmul();
  other.set(CUBLASLT_MATMUL_DESC_SCALE_TYPE, CUDA_R_16F);
  show("Lt with the wrong scale type", other.run(a, b, c, d));
  show("an attribute of the wrong size", other.set(other.a, CUBLASLT_MATRIX_LAYOUT_LD, 4));
}

void epilogues() {
  Array<float> a(m * k, 1), b(k * n, 2), d(m * n), bias(m, 3), aux(m * n, 4), sums(m), b_sums(n);
  Array<uint8_t> mask(m * n / 8, 1, 0);
  const float small = 0.125f;
  Matmul matmul;
  const auto run = [&](cublasLtEpilogue_t kind, void* vector, void* matrix = nullptr) {
    matmul.epilogue(kind, vector, matrix);
    return matmul.run(a, b, nullptr, d, &small);
  };
  show("bias", run(CUBLASLT_EPILOGUE_BIAS, bias), d);
  show("ReLU", run(CUBLASLT_EPILOGUE_RELU_BIAS, bias), d);
  const float odd = 0.0625f;  // so that no sum is 0, where the mask may go either way
  bias.set(std::vector<float>(m, odd));
  show("ReLU's mask", run(CUBLASLT_EPILOGUE_RELU_AUX_BIAS, bias, mask), mask);
  show("ReLU's gradient", run(CUBLASLT_EPILOGUE_DRELU_BGRAD, sums, mask), d);
  show("its sums", 0, sums);
  show("GELU ~2e-3+2e-3", run(CUBLASLT_EPILOGUE_GELU, nullptr), d);
  show("GELU's input", run(CUBLASLT_EPILOGUE_GELU_AUX_BIAS, bias, aux), aux);
  show("GELU's gradient ~2e-3+2e-3", run(CUBLASLT_EPILOGUE_DGELU_BGRAD, sums, aux), d);
  show("its sums ~2e-3+2e-3", 0, sums);
  matmul.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t{m - 8});
  show("a short aux", matmul.run(a, b, nullptr, d));

  matmul.set(CUBLASLT_MATMUL_DESC_TRANSA, N);
  matmul.set(CUBLASLT_MATMUL_DESC_TRANSB, T);
  matmul.reshape(matmul.a, m, k, m);
  matmul.reshape(matmul.b, n, k, n);
  show("sums of A", run(CUBLASLT_EPILOGUE_BGRADA, sums), sums);
  show("sums of B", run(CUBLASLT_EPILOGUE_BGRADB, b_sums), b_sums);
}

void eight_bits() {
  Array<__nv_fp8_e4m3> a(m * k, 1), b(k * n, 2), small_d(m * n);
  Array<__nv_fp8_e5m2> wide_b(k * n, 2);
  Array<__nv_bfloat16> d(m * n), bias(m, 3);
  Array<float> scales(12), largest(1), float_d(m * n);
  scales.set({0.5f, 0, 0, 0, 4, 0, 0, 0, 8});

  Matmul matmul(CUDA_R_8F_E4M3, CUDA_R_16BF);
  matmul.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, scales + 0);
  matmul.set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, scales + 4);
  matmul.epilogue(CUBLASLT_EPILOGUE_BIAS, bias);
  show("fp8", matmul.run(a, b, nullptr, d), d);
  matmul.set(matmul.d, CUBLASLT_MATRIX_LAYOUT_TYPE, CUDA_R_8F_E4M3);
  matmul.set(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, scales + 8);
  matmul.set(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, largest + 0);
  largest.set({0});
  show("fp8 into fp8", matmul.run(a, b, d, small_d), small_d);
  show("its amax", 0, largest);

  matmul = Matmul(CUDA_R_8F_E4M3);
  matmul.set(matmul.b, CUBLASLT_MATRIX_LAYOUT_TYPE, CUDA_R_8F_E5M2);
  show("e4m3 by e5m2", matmul.run(a, wide_b, nullptr, float_d), float_d);
  matmul.set(CUBLASLT_MATMUL_DESC_TRANSA, N);
  matmul.reshape(matmul.a, m, k, m);
  show("fp8 without a transposition", matmul.run(a, wide_b, nullptr, float_d));
  show("e5m2 by e5m2", Matmul(CUDA_R_8F_E5M2).run(a, wide_b, nullptr, float_d));
  matmul = Matmul(CUDA_R_8F_E4M3);
  matmul.reshape(matmul.a, 24, m, 24);
  matmul.reshape(matmul.b, 24, n, 24);
  show("fp8 with k of 24", matmul.run(a, b, nullptr, float_d));
}

int main() {
  lines();
  cublasCreate(&h);
  for (const auto part :
       {vectors, matrices, factorisations, gemms, layouts, epilogues, eight_bits}) {
    part();
    fflush(lines());
  }
  fprintf(lines(), "name: %s\n", cublasGetStatusName(CUBLAS_STATUS_NOT_SUPPORTED));
}
