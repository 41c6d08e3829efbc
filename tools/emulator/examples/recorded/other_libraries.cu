// cuFFT, cuSPARSE, and what of cuRAND does not depend on its numbers.
// Some calls are wrong on purpose.
#include <cufft.h>
#include <curand_kernel.h>
#include <cusparse.h>

#include "library_arrays.cuh"

// Philox is a published function of its counter, so here even the numbers agree.
__global__ void draw_bits(int* out) {
  curandStatePhilox4_32_10_t state;
  curand_init(0x123456789abcdef, 5, 6, &state);
  for (int i = 0; i < 8; ++i) {
    out[i] = curand(&state) >> 8;
    if (i == 4) skipahead(7, &state);
  }
}

void random_numbers() {
  fprintf(lines(), "states: %zu %zu %zu, aligned to %zu %zu\n", sizeof(curandState),
          sizeof(curandStateMRG32k3a_t), sizeof(curandStatePhilox4_32_10_t), alignof(curandState),
          alignof(curandStatePhilox4_32_10_t));
  Array<int> bits(8);
  draw_bits<<<1, 1>>>(bits);
  show("Philox", 0, bits);

  Array<float> out(8);
  curandGenerator_t generator;
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  show("an odd count of uniforms", curandGenerateUniform(generator, out, 7));
  show("an odd count of normals", curandGenerateNormal(generator, out, 7, 0, 1));
  show("Poisson of 0", curandGeneratePoisson(generator, out.as<unsigned>(), 8, 0));
  curandDestroyGenerator(generator);
}

void transforms() {
  Array<float> in(240, 1), out(240, 2), in_place(48, 3);
  Array<double> doubles(120, 4);
  cufftComplex *from = in.as<cufftComplex>(), *to = out.as<cufftComplex>();
  cufftHandle plan;
  cufftPlan1d(&plan, 28, CUFFT_C2C, 3);
  show("C2C ~1e-5+1e-3", cufftExecC2C(plan, from, to, CUFFT_FORWARD), out);
  cufftPlan2d(&plan, 5, 6, CUFFT_R2C);
  show("R2C in 2D ~1e-5+1e-3", cufftExecR2C(plan, in, to), out);
  cufftPlan2d(&plan, 5, 6, CUFFT_C2R);
  show("and back ~1e-5+1e-2", cufftExecC2R(plan, to, in), in);
  cufftPlan1d(&plan, 10, CUFFT_R2C, 4);
  show("R2C in place ~1e-5+1e-3", cufftExecR2C(plan, in_place, in_place.as<cufftComplex>()),
       in_place);

  cufftDoubleComplex* const both = doubles.as<cufftDoubleComplex>();
  cufftPlan3d(&plan, 3, 4, 5, CUFFT_Z2Z);
  show("Z2Z in 3D ~1e-6+1e-6", cufftExecZ2Z(plan, both, both, CUFFT_INVERSE), doubles);

  Array<float> columns(64, 5), spectra(80, 6);
  int n = 8;
  cufftPlanMany(&plan, 1, &n, &n, 4, 1, &n, 1, 10, CUFFT_C2C, 4);
  show("columns ~1e-5+1e-3",
       cufftExecC2C(plan, columns.as<cufftComplex>(), spectra.as<cufftComplex>(), CUFFT_FORWARD),
       spectra);
  cufftDestroy(plan);
  show("a plan that was destroyed", cufftExecC2C(plan, from, to, CUFFT_FORWARD));
  show("a size of 0", cufftPlan1d(&plan, 0, CUFFT_C2C, 1));
}

void sparse_matrices() {
  Array<int> offsets(5), indices(6);
  Array<float> values(6, 1), x(4, 2), y(4, 3), buffer(1 << 16);
  offsets.set({1, 3, 3, 6, 7});
  indices.set({1, 4, 1, 2, 3, 2});
  cusparseHandle_t handle;
  cusparseSpMatDescr_t a;
  cusparseDnVecDescr_t in, out;
  cusparseCreate(&handle);
  cusparseCreateCsr(&a, 4, 4, 6, offsets, indices, values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                    CUSPARSE_INDEX_BASE_ONE, CUDA_R_32F);
  cusparseCreateDnVec(&in, 4, x, CUDA_R_32F);
  cusparseCreateDnVec(&out, 4, y, CUDA_R_32F);
  const float alpha = 2, beta = -1;
  for (const auto operation : {CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_TRANSPOSE}) {
    size_t bytes;
    cusparseSpMV_bufferSize(handle, operation, &alpha, a, in, &beta, out, CUDA_R_32F,
                            CUSPARSE_SPMV_ALG_DEFAULT, &bytes);
    show("SpMV",
         cusparseSpMV(handle, operation, &alpha, a, in, &beta, out, CUDA_R_32F,
                      CUSPARSE_SPMV_ALG_DEFAULT, buffer),
         y);
  }
}

int main() {
  lines();
  random_numbers();
  transforms();
  sparse_matrices();
}
