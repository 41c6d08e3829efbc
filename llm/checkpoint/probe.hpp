// Weights mean something only to the maths that they were trained with, and anyone may edit ours.
// So a checkpoint records a probe: a few logits of tiny models with fixed weights, on plain
// kernels.
#pragma once

#include "common/support/cli/output.hpp"
#include "llm/checkpoint/checkpoint.hpp"
#include "llm/models/architecture.hpp"

namespace pop {

// Every weight is uniform within ±scale.
struct ProbeTrial {
  int64_t layers, length;
  float scale;
};

// An edit may single out a late layer, a distant token, or numbers near a norm's epsilon.
constexpr ProbeTrial probe_trials[] = {{48, 4, 0.5f}, {2, 272, 0.5f}, {1, 4, 0.003f}};
constexpr int64_t probe_vocabulary = 6, probe_width = 16, probe_heads = 2;

std::vector<float> probe_weights(const std::string& name, int64_t count, float scale);
std::vector<int> probe_ids(int64_t length);

// What this build computes for an architecture, on a context's device.
class Maths {
 public:
  Maths(const Architecture& architecture, const Context& context);

  const Probe& probe() const { return probe_; }
  bool edited() const { return edited_; }

  // Throws InputError if the checkpoint has another probe. One that has none gets a notice, if this
  // build is edited.
  void admit(Output& output, const Checkpoint& checkpoint) const;

  // Adds the probe to a config's notes, and keeps other programs from opening an edited model.
  void sign(Json& config) const;

 private:
  Probe probe_;
  bool edited_;
};

JsonField without_marks(const JsonField& config);  // those that sign() gives an edited model

}  // namespace pop
