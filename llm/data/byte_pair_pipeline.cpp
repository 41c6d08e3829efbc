// Byte-pair tokenizers and shards, for the commands of stage 05 and later.
#include "common/error.hpp"
#include "llm/checkpoint/adapter.hpp"
#include "llm/checkpoint/huggingface/tokenizer.hpp"
#include "llm/data/shards/dataset.hpp"

namespace pop {
namespace {

constexpr int64_t default_bpe_size = 4096;

class BytePairPipeline : public DataPipeline {
 public:
  void add_flags(Flags& flags, bool reads_text) override {
    flags.add("--merges", merges_, "GPT-2's merges.txt or tokenizer.json, if not with the model");
    if (!reads_text) return;
    flags.add("--allow-special", allow_special, "Read <|endoftext|> and its like as tokens");
  }

  std::vector<std::string> tokenizers() const override { return {"char", "word", "gpt2", "bpe"}; }

  std::unique_ptr<Tokenizer> make_tokenizer(const std::string& kind, int64_t vocab_size,
                                            Corpus& corpus) const override {
    if (holds_tokens(corpus)) {  // their ids are fixed already, whatever the preset would like
      if (merges_.empty() && has_bpe(corpus.path())) return load_bpe(corpus.path());
      if (merges_.empty() && kind != "gpt2" && has_bare_shards(corpus.path())) {
        throw InputError(corpus.name(),
                         " has ids with no header, as nanoGPT writes them. Say whose they are: ",
                         "--tokenizer gpt2, or --merges FILE");
      }
      return gpt2_tokenizer(merges_);
    }
    if (kind == "gpt2") return with_flags(gpt2_tokenizer(merges_));
    if (kind != "bpe") return with_flags(DataPipeline::make_tokenizer(kind, vocab_size, corpus));

    const int64_t wanted = vocab_size > 0 ? vocab_size : default_bpe_size;
    auto tokenizer = train_bpe(corpus.text(), wanted);
    if (tokenizer->vocabulary_size() < wanted) {
      corpus.output().say("The text has repeated pairs for only ", tokenizer->vocabulary_size(),
                          " of the ", wanted, " tokens asked for.");
    }
    return with_flags(std::move(tokenizer));
  }

  std::unique_ptr<Tokenizer> open_tokenizer(const std::string& folder) const override {
    if (checkpoint_names::is_adapter(folder)) {  // its own may have another chat template
      if (!merges_.empty() || !has_bpe(folder)) return open_tokenizer(find_base(folder));
      return with_flags(load_bpe(folder, find_base(folder)));
    }
    if (!merges_.empty()) return with_flags(load_bpe(find_data(merges_), folder));
    if (has_vocabulary(folder)) return with_flags(DataPipeline::open_tokenizer(folder));
    if (has_bpe(folder)) return with_flags(load_bpe(folder));
    throw InputError(folder, " has no tokenizer (merges.txt, tokenizer.json or vocabulary.json): ",
                     "name the model's merges with --merges FILE");
  }

  bool holds_tokens(const Corpus& corpus) const override {
    return !corpus.is_story() && is_shards(corpus.path());
  }

  std::optional<int64_t> fixed_vocabulary(const std::string& kind) const override {
    if (kind != "gpt2") return {};
    return merges_.empty() ? gpt2_vocabulary_size : gpt2_tokenizer(merges_)->vocabulary_size();
  }

  Dataset open_data(Corpus& corpus, const Tokenizer& tokenizer,
                    const DataRequest& request) const override {
    if (!holds_tokens(corpus)) {
      if (request.hold_out && tokenizer.kind() != "gpt2" && !corpus.is_story() &&
          corpus.text().find(end_of_text_mark) != std::string::npos) {
        corpus.output().note(end_of_text_mark, " in ", corpus.name(), " is text. If it separates ",
                             "documents, use --tokenizer bpe and --allow-special.");
      }
      return DataPipeline::open_data(corpus, tokenizer, request);
    }
    if (allow_special) {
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

 private:
  std::unique_ptr<Tokenizer> with_flags(std::unique_ptr<Tokenizer> tokenizer) const {
    if (allow_special) tokenizer->allow_special();
    return tokenizer;
  }

  std::string merges_;
};

}  // namespace

std::unique_ptr<DataPipeline> byte_pair_pipeline() { return std::make_unique<BytePairPipeline>(); }

}  // namespace pop
