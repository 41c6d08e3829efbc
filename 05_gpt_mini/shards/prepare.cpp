#include "05_gpt_mini/shards/prepare.hpp"

#include <algorithm>
#include <exception>
#include <set>
#include <utility>

#include "03_training_loop/files/disk.hpp"
#include "03_training_loop/files/json_lines.hpp"
#include "05_gpt_mini/bpe/bpe.hpp"
#include "05_gpt_mini/shards/documents.hpp"
#include "05_gpt_mini/shards/shard.hpp"

namespace pop {
namespace {

// So much text is read, then encoded on all cores, then written in order. It bounds the memory.
constexpr size_t round_bytes = 32 << 20, round_jobs = 8192;

struct Options {
  std::vector<std::string> data, val_data;
  std::string out, merges, key = "text", tokenizer = "gpt2";
  int64_t shard_tokens = 100'000'000;
  bool allow_special = false, overwrite = false;
};

struct Encoded {
  std::vector<uint16_t> tokens;
  int64_t documents = 0;
  std::string special;       // a special token that was taken as ordinary text
  std::exception_ptr error;  // an exception may not leave a parallel loop by itself
};

Encoded encode_job(const TextJob& job, const Tokenizer& tokenizer, const Options& options) {
  Encoded result;
  const auto add = [&](std::string_view text, bool opens_document) {
    if (text.empty()) return;
    std::vector<int> ids = opens_document ? tokenizer.encode(text) : tokenizer.encode_rest(text);
    if (opens_document && ids[0] != tokenizer.end_of_text_id()) {
      ids.insert(ids.begin(), tokenizer.end_of_text_id());
    }
    result.tokens.insert(result.tokens.end(), ids.begin(), ids.end());
    result.documents += std::count(ids.begin(), ids.end(), tokenizer.end_of_text_id());
    if (result.special.empty()) result.special = tokenizer.special_in(text);
  };
  const auto add_line = [&](const Json& line) {
    if (!line.has(options.key)) {
      throw InputError(line.origin(), " has no \"", options.key, "\". Name the text's with --key");
    }
    add(line[options.key].text(), true);
  };
  job.json_lines ? for_each_json_line(job.text, job.path, job.first_line, add_line)
                 : add(job.text, job.opens_document);
  return result;
}

void encode_split(Run& run, const std::string& split, const DocumentFiles& files,
                  ShardWriter& writer, const BpeTokenizer& tokenizer, const Options& options) {
  std::vector<TextJob> jobs;
  size_t waiting = 0;
  int64_t bytes = 0, documents = 0;
  std::string special;
  // [region round]
  const auto finish_round = [&] {
    std::vector<Encoded> results(jobs.size());
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < jobs.size(); ++i) {
      try {
        results[i] = encode_job(jobs[i], tokenizer, options);
      } catch (...) {
        results[i].error = std::current_exception();
      }
    }
    for (const Encoded& result : results) {
      if (result.error) std::rethrow_exception(result.error);
      writer.write(result.tokens);
      documents += result.documents;
      if (special.empty()) special = result.special;
    }
    bytes += static_cast<int64_t>(std::exchange(waiting, 0));
    jobs.clear();
    run.progress(concat(in_bytes(bytes), " read, ", with_commas(writer.tokens()), " tokens"));
  };
  // [endregion]

  for (const std::string& path : files.paths) {
    read_jobs(path, tokenizer, [&](TextJob job) {
      waiting += job.text.size();
      jobs.push_back(std::move(job));
      if (waiting >= round_bytes || jobs.size() >= round_jobs) finish_round();
    });
  }
  finish_round();
  writer.flush();
  if (writer.tokens() == 0) throw InputError(files.paths[0], " has 0 characters of text");

  run.say(split, ": ", in_bytes(bytes), " in ", with_commas(documents), " documents make ",
          with_commas(writer.tokens()), " tokens, in ", writer.shards(),
          writer.shards() == 1 ? " shard" : " shards");
  if (!files.skipped.empty()) {
    run.say("  Files left out, as not .txt, .md or .jsonl: ", files.skipped.size(), ", such as ",
            files.skipped[0]);
  }
  if (!special.empty()) {
    run.say("  The text has ", special, " in it, which was taken as ordinary text. If it ",
            "is meant as the token, prepare again with --allow-special.");
  }
  run.record(split + "/documents", documents);
  run.record(split + "/tokens", writer.tokens());
  run.record(split + "/shards", writer.shards());
}

// The files that an earlier `prepare` left in the folder. Anything else in it is refused.
std::vector<std::string> earlier_shards(const Options& options) {
  std::vector<std::string> shards;
  for (const std::string& name : disk::names_in(options.out)) {
    std::string form = name.substr(0, name.rfind(".partial"));
    std::replace_if(
        form.begin(), form.end(), [](char c) { return c >= '0' && c <= '9'; }, '0');
    const bool shard = form == "train_000000.bin" || form == "val_000000.bin";
    if (name[0] != '.' && !shard && !is_tokenizer_file(form)) {
      throw InputError(options.out, " holds other files, such as ", name, ": choose another --out");
    }
    if (name[0] == '.' || name.find(".partial") != name.npos) continue;
    if (!options.overwrite) {
      throw InputError(options.out, " holds ", name,
                       " already: replace it with --overwrite, or choose another --out");
    }
    shards.push_back(options.out + "/" + name);
  }
  return shards;
}

// A folder that --data names may also hold the validation text, and an earlier run's merges.txt.
void keep_out_of_training(Run& run, DocumentFiles& training, const DocumentFiles& validation,
                          const std::string& out) {
  const std::string merges = disk::absolute(out + "/merges.txt");
  std::set<std::string> held_out;
  for (const std::string& path : validation.paths) held_out.insert(disk::absolute(path));

  std::vector<std::string> kept, shared;
  for (const std::string& path : training.paths) {
    const std::string file = disk::absolute(path);
    if (file != merges) (held_out.count(file) ? shared : kept).push_back(path);
  }
  if (kept.empty()) return;  // then the user has asked for the same text twice
  if (!shared.empty()) {
    run.say("Files left out of training, as --val-data has them: ", shared.size(), ", such as ",
            shared[0]);
  }
  training.paths = std::move(kept);
}

void prepare(Run& run, const Options& options) {
  if (options.data.empty() || options.out.empty()) {
    throw InputError("name the text and a folder for its shards: --data FILE --out FOLDER");
  }
  DocumentFiles training = find_documents(options.data);
  const DocumentFiles validation = find_documents(options.val_data);
  const std::vector<std::string> earlier = earlier_shards(options);
  keep_out_of_training(run, training, validation, options.out);
  const std::unique_ptr<BpeTokenizer> tokenizer = gpt2_tokenizer(options.merges);
  if (options.allow_special) tokenizer->allow_special();
  if (tokenizer->vocabulary_size() > largest_shard_vocabulary) {
    throw InputError("a shard's ids have 16 bits, too few for a vocabulary of ",
                     with_commas(tokenizer->vocabulary_size()), ". Use one of at most 65,536");
  }

  const double start = seconds_now();
  disk::make_folder(options.out);
  ShardWriter train(options.out + "/train", options.shard_tokens);
  ShardWriter val(options.out + "/val", options.shard_tokens);
  encode_split(run, "train", training, train, *tokenizer, options);
  if (!validation.paths.empty()) encode_split(run, "val", validation, val, *tokenizer, options);

  for (const std::string& path : earlier) disk::remove(path);  // only now that nothing has failed
  tokenizer->save(options.out);
  train.commit();
  val.commit();
  run.record("tokens", train.tokens() + val.tokens());
  run.record("seconds", seconds_now() - start);
  run.say("Done in ", significant(seconds_now() - start),
          " s. Train on them: ", "./course run 05 train --preset nano --data ", options.out);
}

}  // namespace

void add_prepare_command(Program& program) {
  const auto options = std::make_shared<Options>();
  program
      .command(
          "prepare", "Turn text into shards of tokens, to train on",
          [options](Run& run) { prepare(run, *options); }, Program::Uses::host_alone)
      .add("--data", options->data, "A text file, a .jsonl file, or a folder of them")
      .add("--val-data", options->val_data, "The same, for validation (default: the end of --data)")
      .add("--out", options->out, "The folder for the shards")
      .add("--merges", options->merges,
           "A merges.txt, a tokenizer.json or a model (default: GPT-2's)")
      .add("--key", options->key, "Where the text is in each object of a .jsonl file")
      .add("--allow-special", options->allow_special, "Read <|endoftext|> and its like as tokens")
      .add("--overwrite", options->overwrite, "Replace the shards that are in --out")
      .advanced()
      .add("--shard-tokens", options->shard_tokens, "Tokens in a shard", 1000, largest_shard)
      .choose("--tokenizer", options->tokenizer, "Shards hold byte-pair tokens", {"gpt2"});
}

}  // namespace pop
