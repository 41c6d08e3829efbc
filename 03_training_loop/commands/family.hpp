// What the commands ask of a kind of model. A stage gives its presets and says how to construct a
// model. It may also bring tokenizers and kinds of data of its own.
#pragma once

#include <optional>

#include "03_training_loop/commands/dataset.hpp"
#include "03_training_loop/model.hpp"
#include "03_training_loop/recipe.hpp"
#include "03_training_loop/step/exchange.hpp"
#include "common/cli/flags.hpp"

namespace pop {

struct Architecture {
  int64_t layers = 1;
  int64_t heads = 0;  // 0 in a family without attention, which then refuses --heads
  int64_t width = 128;
  int64_t context = 64;           // the length of the sequences that it trains on
  std::optional<double> dropout;  // empty in a family without it, which then refuses --dropout
  int64_t embedding_width = 0;    // 0 means `width`
};

struct Preset {
  std::string name;
  std::string tokenizer;   // "char", "word", or one that the family makes
  int64_t vocab_size = 0;  // the most tokens that it may have; 0 leaves that to the tokenizer
  Architecture architecture;
  Recipe recipe;
  bool by_sentence = false;  // trains on the story's sentences or a file's lines, not windows
};

class Family {
 public:
  virtual ~Family() = default;

  virtual std::string stage() const = 0;            // "03", as ./course run takes it
  virtual std::vector<Preset> presets() const = 0;  // the first is the default

  // Both throw InputError for sizes or settings that cannot work. When fine-tuning, `dropout` may
  // replace the one in the config.
  virtual std::unique_ptr<Model> make_model(const Architecture& architecture,
                                            int64_t vocabulary) const = 0;
  virtual std::unique_ptr<Model> open_model(const Json& config,
                                            std::optional<double> dropout) const = 0;

  // The config of a model that is fine-tuned: its `own`, and what else the stored one has to say.
  virtual Json inherited_config(const Json& /*stored*/, const Json& own) const { return own; }

  // The defaults of `train --model`: the recipe, architecture.context and architecture.dropout.
  virtual Preset fine_tuning(const Model& model) const = 0;

  // Flags of its own for "train", "eval" or "sample", bound to its members.
  virtual void add_flags(const std::string& /*command*/, Flags& /*flags*/) {}

  // Those of them that a run saves with its settings, and takes back when it is resumed.
  virtual void save_flags(Json& /*settings*/) const {}
  virtual void restore_flags(const Json& /*settings*/) {}

  // The models that ./course get can fetch.
  virtual std::vector<std::string> downloads() const { return {}; }

  // The parameter that a tensor in a checkpoint belongs to; empty if it is to be skipped.
  virtual std::string parameter_name(const std::string& stored) const { return stored; }

  // By default these know stage 01's tokenizers, the story and text files. An override handles what
  // it adds, and calls the default for the rest.
  virtual std::vector<std::string> tokenizers() const { return {"char", "word"}; }
  virtual std::unique_ptr<Tokenizer> make_tokenizer(const std::string& kind, int64_t vocab_size,
                                                    Corpus& corpus) const;
  virtual std::unique_ptr<Tokenizer> open_tokenizer(const std::string& folder) const;
  virtual Dataset open_data(Corpus& corpus, const Tokenizer& tokenizer,
                            const DataRequest& request) const;

  // Whether the data is ids already, so that no tokenizer is learned from it.
  virtual bool holds_tokens(const Corpus&) const { return false; }

  // For `train --plan`, which reads no data: the vocabulary of a tokenizer whose size is fixed.
  virtual std::optional<int64_t> fixed_vocabulary(const std::string& /*kind*/) const { return {}; }

  // Null for a single process.
  virtual GradientExchange* exchange(Output&, Context&) { return nullptr; }
};

}  // namespace pop
