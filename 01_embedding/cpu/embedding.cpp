#include "01_embedding/embedding.hpp"

namespace pop::cpu {

// [region lookup]
void lookup(Context&, Tensor out, Tensor table, Tensor ids) {
  const int64_t tokens = out.size(0), width = out.size(1);
  for (int64_t token = 0; token < tokens; ++token) {
    const float* from = table.floats() + ids.ints()[token] * width;
    float* to = out.floats() + token * width;
    for (int64_t i = 0; i < width; ++i) to[i] = from[i];
  }
}
// [endregion]

// [region scatter_add]
void scatter_add(Context&, Tensor table, Tensor rows, Tensor ids, float scale) {
  const int64_t tokens = rows.size(0), width = rows.size(1);
  for (int64_t token = 0; token < tokens; ++token) {
    const float* from = rows.floats() + token * width;
    float* to = table.floats() + ids.ints()[token] * width;
    for (int64_t i = 0; i < width; ++i) to[i] += scale * from[i];
  }
}
// [endregion]

}  // namespace pop::cpu
