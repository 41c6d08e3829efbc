// A LoRA adapter, as Hugging Face's PEFT stores it: adapter_config.json names the base model, and
// adapter_model.safetensors holds an A and a B for some of that model's weights.
#pragma once

#include "llm/checkpoint/checkpoint.hpp"

namespace pop {

// The folder of an adapter's base model. Throws InputError if it is not found.
std::string find_base(const std::string& adapter_folder);

// The text of adapter_config.json, for updates beside every linear layer of a Llama's blocks. PEFT
// refuses it if the model was `edited`.
std::string adapter_config(const std::string& base_folder, int64_t rank, bool edited);

class Adapter {
 public:
  // Throws InputError for a setting that changes the maths.
  explicit Adapter(const Checkpoint& own);

  // Reads the updates. Throws InputError unless they belong to these weights of the base.
  void read(const Parameters& weights, const Checkpoint::Rename& rename);

  // weight += scale * B A, if there is an update for that name. `weight` is f32, on any device.
  void merge_into(const std::string& name, Tensor weight) const;

  const Checkpoint base;
  int64_t rank = 0;
  float scale = 1;

 private:
  const Checkpoint& own_;
  const Context host_;
  Arena arena_{host_};
  Parameters updates_;
};

}  // namespace pop
