// `prepare`: turns documents, however many, into shards of tokens.
#include <algorithm>
#include <exception>
#include <filesystem>
#include <set>
#include <utility>

#include "llm/checkpoint/huggingface/tokenizer.hpp"
#include "llm/commands/commands.hpp"
#include "llm/data/documents.hpp"
#include "llm/data/shards/shard.hpp"
#include "llm/data/splits.hpp"

namespace pop {
namespace {

namespace fs = std::filesystem;

// So much text is read, then encoded on all cores, then written in order. It bounds the memory.
constexpr size_t round_bytes = 32 << 20, round_jobs = 8192;

// A long document is cut into jobs of about this size, at places that change no token.
constexpr size_t job_bytes = 1 << 18, longest_piece = 4 * job_bytes;

struct Options {
  std::vector<std::string> data, val_data;
  DataOptions reading;
  std::string out, merges, tokenizer = "gpt2";
  int64_t shard_tokens = 100'000'000;
  bool allow_special = false, overwrite = false;
};

struct Job {
  std::string text;
  bool opens_document = false;
  std::vector<int> tokens = {};
  std::string special = {};       // a special token that was taken as ordinary text
  std::exception_ptr error = {};  // an exception may not leave a parallel loop by itself
};

// Takes the documents of one split, piece by piece, and writes its shards.
class Encoder {
 public:
  Encoder(Run& run, const BpeTokenizer& tokenizer, ShardWriter& writer)
      : run_(run), tokenizer_(tokenizer), writer_(writer) {}

  void take(std::string_view piece, bool opens_document) {
    if (opens_document) add_job(text_.size());
    opens_document_ |= opens_document;
    for (; !piece.empty(); piece.remove_prefix(whole_characters(piece))) {
      text_ += piece.substr(0, whole_characters(piece));
      if (text_.size() < job_bytes) continue;
      const size_t cut = tokenizer_.last_safe_cut(text_);
      add_job(cut == 0 && text_.size() > longest_piece ? text_.size() : cut);
    }
  }

  void finish(const std::string& split) {
    add_job(text_.size());
    finish_round();
    writer_.flush();
    if (writer_.tokens() == 0) return;
    run_.say(split, ": ", in_bytes(bytes_), " in ", with_commas(documents_), " documents make ",
             with_commas(writer_.tokens()), " tokens, in ", writer_.shards(),
             writer_.shards() == 1 ? " shard" : " shards");
    if (!special_.empty()) {
      run_.say("  The text has ", special_, " in it, which was taken as ordinary text. If it ",
               "is meant as the token, prepare again with --allow-special.");
    }
    run_.record(split + "/documents", documents_);
    run_.record(split + "/tokens", writer_.tokens());
    run_.record(split + "/shards", writer_.shards());
  }

 private:
  // The bytes of as many as one job takes.
  static size_t whole_characters(std::string_view text) {
    size_t bytes = std::min(text.size(), job_bytes);
    while (bytes < text.size() && (text[bytes] & 0xc0) == 0x80) ++bytes;
    return bytes;
  }

  void add_job(size_t bytes) {
    if (bytes == 0) return;
    jobs_.push_back({text_.substr(0, bytes), std::exchange(opens_document_, false)});
    text_.erase(0, bytes);
    waiting_ += bytes;
    if (waiting_ >= round_bytes || jobs_.size() >= round_jobs) finish_round();
  }

  void encode(Job& job) const {
    job.tokens = job.opens_document ? encode_document(tokenizer_, job.text)
                                    : tokenizer_.encode_rest(job.text);
    job.special = tokenizer_.special_in(job.text);
  }

  void finish_round() {
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < jobs_.size(); ++i) {
      try {
        encode(jobs_[i]);
      } catch (...) {
        jobs_[i].error = std::current_exception();
      }
    }
    for (const Job& job : jobs_) {
      if (job.error) std::rethrow_exception(job.error);
      writer_.write(job.tokens);
      documents_ += std::count(job.tokens.begin(), job.tokens.end(), tokenizer_.end_of_text_id());
      if (special_.empty()) special_ = job.special;
    }
    bytes_ += static_cast<int64_t>(std::exchange(waiting_, 0));
    jobs_.clear();
    run_.progress(concat(in_bytes(bytes_), " read, ", with_commas(writer_.tokens()), " tokens"));
  }

  Run& run_;
  const BpeTokenizer& tokenizer_;
  ShardWriter& writer_;
  std::string text_, special_;  // what is in no job yet; the first that any job found
  bool opens_document_ = false;
  std::vector<Job> jobs_;
  size_t waiting_ = 0;
  int64_t bytes_ = 0, documents_ = 0;
};

// The files that an earlier `prepare` left in the folder. Anything else in it is refused.
Paths earlier_files(const Options& options) {
  Paths names;
  bool has_shards = false;
  for (const std::string& name : names_in(options.out)) {
    if (name[0] == '.') continue;
    std::string form = name.substr(0, name.rfind(".partial"));
    std::replace_if(
        form.begin(), form.end(), [](char c) { return c >= '0' && c <= '9'; }, '0');
    const bool shard =
        form == "train_000000.bin" || form == "val_000000.bin" || form == "test_000000.bin";
    if (!shard && !is_tokenizer_file(form)) {
      throw InputError(options.out, " holds other files, such as ", name, ": choose another --out");
    }
    has_shards |= shard;
    names.push_back(name);
  }
  if (!names.empty() && !has_shards) {
    throw InputError(options.out, " holds a tokenizer, and no shards: choose another --out");
  }
  for (const std::string& name : names) {
    if (options.overwrite || ends_with(name, ".partial")) continue;
    throw InputError(options.out, " holds ", name,
                     " already: replace it with --overwrite, or choose another --out");
  }
  return names;
}

// What --val-data names is for validation alone, even if it lies in a folder of --data.
void add_validation(DataFiles& files, const DataFiles& named) {
  const Paths validation = named[Split::val].empty() ? named.all() : named[Split::val];
  const auto identity = [](const std::string& path) {
    std::error_code pipe;
    const fs::path real = fs::canonical(path, pipe);
    return pipe ? path : real.string();
  };
  std::set<std::string> held_out;
  for (const std::string& path : validation) held_out.insert(identity(path));
  for (Paths& paths : files.parts) {
    const auto is_held_out = [&](const std::string& path) {
      return held_out.count(identity(path)) > 0;
    };
    paths.erase(std::remove_if(paths.begin(), paths.end(), is_held_out), paths.end());
  }
  files[Split::val].insert(files[Split::val].end(), validation.begin(), validation.end());
}

void prepare(Run& run, const Options& options, const std::string& stage) {
  if (options.data.empty() || options.out.empty()) {
    throw InputError("name the text and a folder for its shards: --data FILE --out FOLDER");
  }
  DataFiles files = find_data_files(options.data);
  if (!options.val_data.empty()) add_validation(files, find_data_files(options.val_data));
  if (files[Split::train].empty()) {
    throw InputError("--data has nothing but text for validation and test: add some to train on");
  }
  files.report(run);
  NewFolder out(options.out);
  out.will_replace(earlier_files(options), run.inputs());

  const std::unique_ptr<BpeTokenizer> tokenizer = gpt2_tokenizer(options.merges);
  if (options.allow_special) tokenizer->allow_special();

  const double start = seconds_now();
  DocumentReader reader(options.reading);
  int64_t tokens = 0;
  for (const Split split : all_splits) {
    if (files[split].empty()) continue;
    ShardWriter writer(out, to_string(split), options.shard_tokens, tokenizer->vocabulary_size());
    Encoder encoder(run, *tokenizer, writer);
    for (const std::string& path : files[split]) {
      reader.read(path, [&](std::string_view piece, bool opens) { encoder.take(piece, opens); });
    }
    encoder.finish(to_string(split));
    if (writer.tokens() == 0) throw InputError(files[split][0], " has 0 characters of text");
    tokens += writer.tokens();
  }
  reader.report(run, options.data[0]);
  tokenizer->save(out.draft());
  out.commit();

  run.record("tokens", tokens);
  run.record("seconds", seconds_now() - start);
  run.say("Done in ", significant(seconds_now() - start), " s. Train on them: ./course run ", stage,
          " train --preset nano --data ", options.out);
}

}  // namespace

void add_prepare_command(Program& program, const Toolkit& kit) {
  const auto options = std::make_shared<Options>();
  Flags& flags = program.command(
      "prepare", "Turn text into shards of tokens, to train on",
      [options, &kit](Run& run) { prepare(run, *options, kit.architecture.stage); },
      Program::Uses::host_alone);
  flags.add("--data", options->data, "A file, a folder or a download, or - for a pipe")
      .add("--val-data", options->val_data, "The same, for validation (default: a part of --data)")
      .add("--out", options->out, "The folder for the shards")
      .add("--merges", options->merges,
           "A merges.txt, a tokenizer.json or a model (default: GPT-2's)");
  options->reading.add_to(flags);
  flags.add("--allow-special", options->allow_special, "Read <|endoftext|> and its like as tokens")
      .add("--overwrite", options->overwrite, "Replace the shards in --out, once the new are whole")
      .advanced()
      .add("--shard-tokens", options->shard_tokens, "Tokens in a shard", 1000, largest_shard)
      .choose("--tokenizer", options->tokenizer, "Shards hold byte-pair tokens", {"gpt2"});
}

}  // namespace pop
