// For the references of exercises on tensor cores.
#pragma once

#include <vector>

#include "common/buffer.hpp"

namespace pop::course {

// out = a · b. The factors may be any views, of any type of float.
inline void multiply_views(Tensor out, Tensor a, Tensor b) {
  const std::vector<float> left = download(a), right = download(b);
  const int64_t m = a.size(0), k = a.size(1), n = b.size(1);
  std::vector<float> sums(m * n);
  for (int64_t i = 0; i < m; ++i) {
    for (int64_t j = 0; j < n; ++j) {
      double sum = 0;
      for (int64_t p = 0; p < k; ++p) sum += double{left[i * k + p]} * right[p * n + j];
      sums[i * n + j] = static_cast<float>(sum);
    }
  }
  copy(out, view(sums));
}

inline std::vector<float> identity_matrix(int64_t size) {
  std::vector<float> values(size * size);
  for (int64_t i = 0; i < size; ++i) values[i * size + i] = 1;
  return values;
}

}  // namespace pop::course
