#include "04_attention/versions.hpp"

namespace pop::cpu {

void sum_groups(Context&, Tensor output, Tensor of_each) {
  const AttentionSizes n = sizes_of({of_each, output, output});
  const Heads<float> out(output), each(of_each);
  for (int b = 0; b < n.batch; ++b) {
    for (int j = 0; j < n.keys; ++j) {
      for (int h = 0; h < n.heads / n.group; ++h) {
        for (int d = 0; d < n.head_size; ++d) {
          float sum = 0;
          for (int g = 0; g < n.group; ++g) sum += each.row(b, j, h * n.group + g)[d];
          out.row(b, j, h)[d] = sum;
        }
      }
    }
  }
}

}  // namespace pop::cpu
