// The CPU's matmul by OpenBLAS, where that is installed.
#ifdef POP_HAS_BLAS

#include <cblas.h>

#include <algorithm>

#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/fast/vector.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace pop::fast {

void matmul_blas(Context&, Tensor out, Tensor a, Tensor b, Tensor plus) {
  if (plus && plus.data != out.data) {  // BLAS can only add to what is in out
    const Matrix to = as_matrix(out), from = as_matrix(plus);
#pragma omp parallel for schedule(static) if (out.count() > 1 << 16)
    for (int64_t row = 0; row < to.rows; ++row) start_row(&to(row, 0), &from(row, 0), to.columns);
  }
  const auto order = [](const Tensor& x) { return rows_contiguous(x) ? CblasNoTrans : CblasTrans; };
  cblas_sgemm(CblasRowMajor, order(a), order(b), out.size(0), out.size(1), a.size(1), 1.0f,
              a.floats(), leading_dimension(a), b.floats(), leading_dimension(b),
              plus ? 1.0f : 0.0f, out.floats(), leading_dimension(out));
}

// OpenBLAS splits a matmul among its threads, so its rounding depends on how many it has. And its
// pthreads build competes with our threads for the cores. So we run it single-threaded on bands of
// out, and the bands stay the same however many threads are at work.
void matmul_blas_in_bands(Context& context, Tensor out, Tensor a, Tensor b, Tensor plus) {
  const int own_threads =
      openblas_get_parallel() == OPENBLAS_THREAD ? openblas_get_num_threads() : 0;
  if (own_threads > 1) openblas_set_num_threads(1);
  const bool shared =
      out.count() * a.size(1) > 1 << 19 && openblas_get_parallel() != OPENBLAS_SEQUENTIAL;
  const int side = out.size(0) >= out.size(1) ? 0 : 1;
  const int64_t length = out.size(side), bands = shared ? cpu_threads() : 1;
  const int64_t band = (length + 16 * bands - 1) / (16 * bands) * 16;
#pragma omp parallel for schedule(static) if (shared)
  for (int64_t first = 0; first < length; first += band) {
#ifdef _OPENMP
    omp_set_num_threads(1);  // until the end of this loop
#endif
    const int64_t size = std::min(band, length - first);
    const Tensor added = plus.rank() == 2    ? plus.slice(side, first, size)
                         : plus && side == 1 ? plus.slice(0, first, size)
                                             : plus;
    matmul_blas(context, out.slice(side, first, size), side == 0 ? a.slice(0, first, size) : a,
                side == 1 ? b.slice(1, first, size) : b, added);
  }
  if (own_threads > 1) openblas_set_num_threads(own_threads);
}

}  // namespace pop::fast

#endif
