// The parts of stage 06's lesson, and its experiments.
#pragma once

#include "03_training_loop/trainer/batches.hpp"
#include "03_training_loop/trainer/config.hpp"
#include "06_llama/llama.hpp"
#include "common/support/cli/ladder.hpp"
#include "common/support/cli/program.hpp"

namespace pop::llama_lesson {

constexpr int characters = 128;  // the vocabulary: those of ASCII

constexpr LlamaConfig smollm2_135m{49152, 8192, 30, 9, 3, 64, 576, 1536, 1e-5f, {100'000}};

inline const std::vector<std::string> flags_of_the_learning = {"--steps", "--lr",       "--layers",
                                                               "--heads", "--kv-heads", "--width"};

void fill_in_and_check(LlamaConfig& sizes);  // the head size and the MLP's width follow the width

void check_kernels(Lesson& lesson);  // the three operations, and a whole step
void time_the_operations(Lesson& lesson);

void add_bench(Program& program);  // and its parts:
void bench_parts(Lesson& lesson);
void bench_fusions(Lesson& lesson);
void bench_sampling(Lesson& lesson);

// Random tensors for one block. A tensor that an operation writes holds random numbers before.
struct Problem {
  Context& context;
  int64_t batch, length, heads, head_size, inner;
  int64_t tokens = batch * length, width = heads * head_size;
  int made = 0;

  Buffer random(Shape shape) { return random(shape, context.type()); }
  Buffer random(Shape shape, Type type) {
    return random_matrix(context, Random(context.seed()).stream(made++), shape, type);
  }
};

// Trains several models on the same batches of stage 01's stories.
class Comparison {
 public:
  Comparison(Lesson& lesson, const TrainingConfig& config, int64_t length);
  void train(const std::string& change, Transformer& model);
  void conclude();  // shows a row for each

 private:
  struct Row {
    int64_t parameters, cache_bytes;  // the cache's are for each token
    double loss, milliseconds;
    Series curve;
  };

  Lesson& lesson_;
  const TrainingConfig config_;
  const std::unique_ptr<BatchSource> training_, validation_;
  std::vector<Row> rows_;
};

}  // namespace pop::llama_lesson
