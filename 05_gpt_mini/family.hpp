// What stage 03's `train`, `eval` and `sample` need to know to serve a GPT.
#pragma once

#include "03_training_loop/commands/family.hpp"
#include "05_gpt_mini/config.hpp"

namespace pop {

std::vector<Preset> gpt_presets();
Preset gpt_preset(const std::string& name);
GptConfig gpt_config(const Architecture& architecture, int64_t vocabulary);

class GptFamily : public Family {
 public:
  std::string stage() const override { return "05"; }
  std::vector<Preset> presets() const override { return gpt_presets(); }
  std::vector<std::string> downloads() const override {
    return {"gpt2", "distilgpt2", "gpt2-medium", "gpt2-large", "gpt2-xl"};
  }
  Preset fine_tuning(const Model& model) const override;
  void add_flags(const std::string& command, Flags& flags) override;
  void save_flags(Json& settings) const override;
  void restore_flags(const Json& settings) override;

  std::unique_ptr<Model> make_model(const Architecture& architecture,
                                    int64_t vocabulary) const override;
  std::unique_ptr<Model> open_model(const Json& config,
                                    std::optional<double> dropout) const override;
  Json inherited_config(const Json& stored, const Json& own) const override;
  std::string parameter_name(const std::string& stored) const override;

  std::vector<std::string> tokenizers() const override { return {"char", "word", "gpt2", "bpe"}; }
  std::unique_ptr<Tokenizer> make_tokenizer(const std::string& kind, int64_t vocab_size,
                                            Corpus& corpus) const override;
  std::unique_ptr<Tokenizer> open_tokenizer(const std::string& folder) const override;
  bool holds_tokens(const Corpus& corpus) const override;
  std::optional<int64_t> fixed_vocabulary(const std::string& kind) const override;
  Dataset open_data(Corpus& corpus, const Tokenizer& tokenizer,
                    const DataRequest& request) const override;

 private:
  std::unique_ptr<Model> model_of(GptConfig config) const;
  std::unique_ptr<Tokenizer> with_flags(std::unique_ptr<Tokenizer> tokenizer) const;

  std::string merges_, recompute_;
  bool allow_special_ = false;
};

}  // namespace pop
