// The reference's loops, but a dot product's terms may be added in any order. That lets the
// compiler use vector instructions for it. Large batches are shared among the cores.
#include <algorithm>

#include "01_embedding/negative_sampling.hpp"
#include "01_embedding/versions.hpp"

namespace pop::fast {

void negative_sampling_cpu(Context&, Tensor losses, WordRows gradients, WordRows vectors) {
  const int64_t examples = losses.count();
  const int64_t count = vectors.candidates.size(1), width = vectors.candidates.size(2);
  const float *centres = vectors.centres.floats(), *candidates = vectors.candidates.floats();
  float *d_centres = gradients.centres.floats(), *d_candidates = gradients.candidates.floats();
  float* loss = losses.floats();

#pragma omp parallel for if (examples * count * width > 1 << 18)
  for (int64_t example = 0; example < examples; ++example) {
    const float* centre = centres + example * width;
    float* d_centre = d_centres + example * width;
    std::fill_n(d_centre, width, 0.0f);
    loss[example] = 0;
    for (int64_t k = 0; k < count; ++k) {
      const float* candidate = candidates + (example * count + k) * width;
      float* d_candidate = d_candidates + (example * count + k) * width;
      float score = 0;
#pragma omp simd reduction(+ : score)
      for (int64_t i = 0; i < width; ++i) score += centre[i] * candidate[i];

      const Judgement judgement = judge_score(score, k == 0);
      const float error = judgement.error;
      loss[example] += judgement.loss;
#pragma omp simd
      for (int64_t i = 0; i < width; ++i) {
        d_candidate[i] = error * centre[i];
        d_centre[i] += error * candidate[i];
      }
    }
  }
}

}  // namespace pop::fast
