#include "llm/chat/generation.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "common/buffer.hpp"
#include "common/support/json.hpp"

namespace pop {

Generation Generation::read(Output& output, const std::string& folder) {
  Generation g;
  const std::string path = folder + "/generation_config.json";
  if (!path_exists(path)) return g;
  const JsonField file = read_json(path);

  const auto number = [&](const char* key, float& target, double low, double high) {
    if (file[key]) target = static_cast<float>(file[key].number(low, high));
  };
  if (file["do_sample"]) g.greedy = !file["do_sample"].flag();
  number("temperature", g.sampling.temperature, 0, 1e6);
  number("top_p", g.sampling.top_p, 0, 1);
  number("repetition_penalty", g.repetition_penalty, 0.01, 100);
  if (file["top_k"]) g.sampling.top_k = std::max<int64_t>(file["top_k"].integer(-1, INT32_MAX), 0);
  if (file["max_new_tokens"]) g.tokens = file["max_new_tokens"].integer(1, INT32_MAX);

  const Json idle = {{"num_beams", 1},           {"min_p", 0},
                     {"typical_p", 1},           {"epsilon_cutoff", 0},
                     {"eta_cutoff", 0},          {"no_repeat_ngram_size", 0},
                     {"min_length", 0},          {"min_new_tokens", 0},
                     {"bad_words_ids", nullptr}, {"suppress_tokens", nullptr},
                     {"sequence_bias", nullptr}, {"stop_strings", nullptr}};
  for (const auto& [key, value] : idle.items()) {
    if (file[key] && file[key].value() != value)
      output.note(file[key].origin(), " is not followed.");
  }
  return g;
}

void penalise_repetition(Tensor logits, const std::vector<int>& text, float penalty) {
  if (penalty == 1) return;
  std::vector<float> z = download(logits);
  for (const int id : std::set<int>(text.begin(), text.end())) {
    z[id] = z[id] > 0 ? z[id] / penalty : z[id] * penalty;
  }
  copy(logits, view(z));
}

}  // namespace pop
