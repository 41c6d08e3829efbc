#include "05_gpt_mini/family.hpp"

#include "01_embedding/text.hpp"
#include "05_gpt_mini/bpe/bpe.hpp"
#include "05_gpt_mini/gpt.hpp"
#include "05_gpt_mini/huggingface/config_json.hpp"
#include "05_gpt_mini/parallel/recompute.hpp"
#include "05_gpt_mini/shards/dataset.hpp"

namespace pop {
namespace {

constexpr int64_t default_bpe_size = 4096;

DropoutRates everywhere(double rate) {
  const auto single = static_cast<float>(rate);
  return {single, single, single};
}

bool holds_shards(const Corpus& corpus) { return !corpus.is_story() && is_shards(corpus.path()); }

}  // namespace

GptConfig gpt_config(const Architecture& architecture, int64_t vocabulary) {
  GptConfig config;
  config.vocabulary = vocabulary;
  config.positions = architecture.context;
  config.layers = architecture.layers;
  config.heads = architecture.heads;
  config.width = architecture.width;
  config.inner = 4 * architecture.width;
  config.dropout = everywhere(architecture.dropout.value_or(0));
  return config;
}

void GptFamily::add_flags(const std::string& command, Flags& flags) {
  flags.add("--merges", merges_, "GPT-2's merges.txt or tokenizer.json, if not with the model");
  if (command != "cache") {  // which reads random ids, and no text
    flags.add("--allow-special", allow_special_, "Read <|endoftext|> and its like as tokens");
  }
  if (command != "train") return;
  flags.choose("--recompute", recompute_, "Save memory by working activations out twice [none]",
               {"none", "selective", "full"});
}

void GptFamily::save_flags(Json& settings) const {
  settings.set("recompute", recompute_.empty() ? "none" : recompute_);
  settings.set("allow_special", allow_special_);
}

void GptFamily::restore_flags(const Json& settings) {
  if (recompute_.empty() && settings.has("recompute")) recompute_ = settings["recompute"].text();
  const bool allowed = settings.has("allow_special") && settings["allow_special"].boolean();
  if (allow_special_ && !allowed) {
    throw InputError("the run that --resume goes on with began without --allow-special: leave the ",
                     "flag out, or start a new run from its weights with --model");
  }
  allow_special_ = allowed;
}

std::unique_ptr<Model> GptFamily::model_of(GptConfig config) const {
  if (!recompute_.empty()) config.recompute = recompute_named(recompute_);
  return std::make_unique<Gpt>(config);
}

std::unique_ptr<Model> GptFamily::make_model(const Architecture& architecture,
                                             int64_t vocabulary) const {
  return model_of(gpt_config(architecture, vocabulary));
}

std::unique_ptr<Model> GptFamily::open_model(const Json& json,
                                             std::optional<double> dropout) const {
  GptConfig config = config_from_json(json);
  if (dropout) config.dropout = everywhere(*dropout);
  return model_of(config);
}

Json GptFamily::inherited_config(const Json& stored, const Json& own) const {
  return with_inherited_keys(own, stored);
}

std::string GptFamily::parameter_name(const std::string& stored) const {
  return gpt_parameter_name(stored);
}

std::unique_ptr<Tokenizer> GptFamily::with_flags(std::unique_ptr<Tokenizer> tokenizer) const {
  if (allow_special_) tokenizer->allow_special();
  return tokenizer;
}

std::unique_ptr<Tokenizer> GptFamily::make_tokenizer(const std::string& kind, int64_t vocab_size,
                                                     Corpus& corpus) const {
  if (holds_shards(corpus)) {  // their ids are fixed already, whatever the preset would like
    if (merges_.empty() && has_bpe(corpus.path())) return load_bpe(corpus.path());
    if (merges_.empty() && kind != "gpt2" && has_bare_shards(corpus.path())) {
      throw InputError(corpus.name(),
                       " has ids with no header, as nanoGPT writes them. Say whose they are: ",
                       "--tokenizer gpt2, or --merges FILE");
    }
    return gpt2_tokenizer(merges_);
  }
  if (kind == "gpt2") return with_flags(gpt2_tokenizer(merges_));
  if (kind != "bpe") return with_flags(Family::make_tokenizer(kind, vocab_size, corpus));

  const int64_t wanted = vocab_size > 0 ? vocab_size : default_bpe_size;
  auto tokenizer = train_bpe(corpus.text(), wanted);
  if (tokenizer->vocabulary_size() < wanted) {
    corpus.output().say("The text has repeated pairs for only ", tokenizer->vocabulary_size(),
                        " of the ", wanted, " tokens asked for.");
  }
  return with_flags(std::move(tokenizer));
}

std::unique_ptr<Tokenizer> GptFamily::open_tokenizer(const std::string& folder) const {
  if (!merges_.empty()) return with_flags(load_bpe(find_data(merges_), folder));
  if (has_vocabulary(folder)) return with_flags(Family::open_tokenizer(folder));
  if (has_bpe(folder)) return with_flags(load_bpe(folder));
  throw InputError(folder, " has no tokenizer (merges.txt, tokenizer.json or vocabulary.json): ",
                   "name the model's merges with --merges FILE");
}

bool GptFamily::holds_tokens(const Corpus& corpus) const { return holds_shards(corpus); }

std::optional<int64_t> GptFamily::fixed_vocabulary(const std::string& kind) const {
  if (kind != "gpt2") return {};
  return merges_.empty() ? gpt2_vocabulary_size : gpt2_tokenizer(merges_)->vocabulary_size();
}

Dataset GptFamily::open_data(Corpus& corpus, const Tokenizer& tokenizer,
                             const DataRequest& request) const {
  if (!holds_shards(corpus)) {
    if (request.hold_out && tokenizer.kind() != "gpt2" && !corpus.is_story() &&
        corpus.text().find(end_of_text_mark) != std::string::npos) {
      corpus.output().note(end_of_text_mark, " in ", corpus.name(), " is text. If it separates ",
                           "documents, use --tokenizer bpe and --allow-special.");
    }
    return Family::open_data(corpus, tokenizer, request);
  }
  if (allow_special_) {
    throw InputError(corpus.name(),
                     " holds tokens, and no text: give --allow-special to `prepare`");
  }
  corpus.options().expect_unused("shards");
  for (const std::string& file : shard_paths(corpus.path())) corpus.output().reads(file);
  if (const Paths others = documents_in(corpus.path()); !others.empty()) {
    corpus.output().say("The shards are the data, and not the text beside them, such as ",
                        others[0]);
  }
  return shard_dataset(corpus.path(), tokenizer, request, corpus.options().version);
}

}  // namespace pop
