// The parts of stage 06's lesson, and its experiments.
#pragma once

#include "03_training_loop/trainer/batches.hpp"
#include "03_training_loop/trainer/config.hpp"
#include "06_llama/llama.hpp"
#include "common/support/cli/program.hpp"

namespace pop::llama_lesson {

constexpr int characters = 128;  // the vocabulary: those of ASCII

inline const std::vector<std::string> flags_of_the_learning = {"--steps", "--lr",       "--layers",
                                                               "--heads", "--kv-heads", "--width"};

void fill_in_and_check(LlamaConfig& sizes);  // the head size and the MLP's width follow the width

void check_kernels(Lesson& lesson);  // the three operations, and a whole step
void time_the_operations(Lesson& lesson);
void add_bench(Program& program);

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
