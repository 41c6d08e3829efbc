// `sample`: a stored model continues a prompt, and its text appears as it is made.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <utility>

#include "common/support/utf8.hpp"
#include "llm/commands/stored_model.hpp"
#include "llm/commands/writing.hpp"

namespace pop {
namespace {

struct SampleFlags {
  std::string model, prompt, quantize = "none";
  int64_t tokens = 200, samples = 1, likeliest = 0;
  Sampling sampling = {0.8f};
  std::vector<std::string> stop;
  bool interactive = false, ignore_eos = false;
};

// A larger batch would gain little, and keep the reader waiting.
constexpr int64_t largest_batch = 64;

struct Guess {
  int id;
  double probability;  // at temperature 1
};

std::vector<Guess> likeliest(Tensor logits, int64_t count) {
  const std::vector<float> z = download(logits);
  const float largest = *std::max_element(z.begin(), z.end());
  std::vector<Guess> all;
  double sum = 0;
  for (const float logit : z) {
    all.push_back({static_cast<int>(all.size()), std::exp(double{logit} - largest)});
    sum += all.back().probability;
  }
  if (!std::isfinite(sum)) throw std::runtime_error("the model's logits are NaN or infinite");

  std::stable_sort(all.begin(), all.end(),
                   [](const Guess& a, const Guess& b) { return a.probability > b.probability; });
  all.resize(std::min<int64_t>(count, all.size()));
  for (Guess& guess : all) guess.probability /= sum;
  return all;
}

class Conversation {
 public:
  Conversation(Run& run, const StoredModel& stored, const SampleFlags& flags)
      : run_(run),
        flags_(flags),
        tokenizer_(*stored.tokenizer),
        window_(stored.model->window()),
        sampler_(run.context(), *stored.model, tokenizer_) {}

  void continue_from(const std::string& prompt) {
    expect_utf8(prompt, "the prompt");
    note_unusual_tokens(run_, tokenizer_, prompt);
    const std::vector<int> ids = tokenizer_.encode(prompt);
    // A few have just been named. Past that, a reader would take the text for an answer.
    if (const size_t unknown = std::count(ids.begin(), ids.end(), tokenizer_.unknown_id());
        unknown > 8 && 2 * unknown > ids.size()) {
      throw InputError(
          fixed(100.0 * unknown / ids.size(), 0), "% of the prompt's tokens are unknown ",
          "to the model, so it cannot go on from it. Use words from its training text");
    }
    for (int64_t sample = 0; sample < flags_.samples;) {
      const int64_t cut = sampler_.start(ids);
      if (sample == 0 && cut > 0) {
        run_.note("The model reads ", window_, " tokens, so the prompt's first ", cut, " are cut.");
      }
      if (sample == 0 && flags_.likeliest > 0) show_likeliest();
      sample += write_batch(prompt, ids, sample);
    }
  }

  void finish() {
    if (outgrown_) {
      run_.note("The text outgrew the ", window_, " tokens that the model reads. Each time, the ",
                "older half was cut from its view.");
    }
    if (tokens_ > 0 && !run_.context().emulated())
      run_.record("tokens_per_second", tokens_ / seconds_);
  }

 private:
  void show_likeliest() {
    std::vector<std::vector<std::string>> rows = {{"next token", "probability"}};
    for (const auto& [id, probability] : likeliest(sampler_.logits(), flags_.likeliest)) {
      const std::string path = concat("likeliest/", rows.size() - 1);
      run_.record(path + "/id", id);
      run_.record(path + "/token", utf8::mended(tokenizer_.token(id)));
      run_.record(path + "/probability", probability);
      rows.push_back({json_string(tokenizer_.token(id)), fixed(100 * probability, 2) + "%"});
    }
    run_.table(rows);
  }

  // Writes as many samples at once as the model can, from number `first` on, and returns how many.
  // Only the first of them can be shown as it is made.
  int64_t write_batch(const std::string& prompt, const std::vector<int>& prompt_ids,
                      int64_t first) {
    bool spaced = false;  // a word tokenizer puts spaces back itself, and the prompt may end in one
    std::string completion;
    const auto begin = [&](int64_t sample) {
      spaced = tokenizer_.kind() == "word" && !prompt_ids.empty() && prompt.back() == ' ';
      completion.clear();
      if (flags_.samples > 1) run_.heading(concat("Sample ", sample + 1));
      run_.write(prompt);
    };
    const auto show = [&](std::string piece) {
      if (std::exchange(spaced, false) && piece.rfind(' ', 0) == 0) piece.erase(0, 1);
      completion += piece;
      run_.write(piece);
    };

    begin(first);
    const int64_t room =
        window_ > 0 ? window_ - static_cast<int64_t>(sampler_.text().size()) : INT64_MAX;
    const double start = seconds_now();
    const int64_t wanted = std::min(flags_.samples - first, largest_batch);
    const int64_t texts = wanted > 1 ? sampler_.branch(wanted, flags_.tokens) : 1;
    std::vector<Random> randoms;
    for (int64_t i = 0; i < texts; ++i) {
      randoms.push_back(Random(run_.context().seed()).stream("sampling").stream(written_ + i));
    }
    Stops stops = {flags_.tokens, tokenizer_.stop_ids(), flags_.stop};
    if (flags_.ignore_eos) stops.ids.clear();
    const std::vector<Written> all =
        write_texts(sampler_, tokenizer_, stops, flags_.sampling, randoms, show);
    seconds_ += seconds_now() - start;

    for (int64_t i = 0; i < texts; ++i) {
      if (i > 0) {
        begin(first + i);
        show(all[i].text);
      }
      outgrown_ =
          outgrown_ || static_cast<int64_t>(all[i].ids.size()) - 1 > room;  // its last is not read
      end(prompt, completion, all[i]);
    }
    run_.record("batch", largest_ = std::max(largest_, texts));
    return texts;
  }

  void end(const std::string& prompt, const std::string& completion, const Written& written) {
    tokens_ += written.ids.size();
    run_.write("\n");
    if (written.reason == "eos" && completion.empty()) {
      run_.note("The model ended the text at once. --ignore-eos makes it go on.");
    }

    const auto record = [&](const std::string& path) {
      run_.record(path + "text", prompt + completion);
      run_.record(path + "completion", completion);
      run_.record(path + "ids", written.ids);
      run_.record(path + "finish_reason", written.reason);
    };
    if (written_ == 0) record("");
    record(concat("samples/", written_++, "/"));
  }

  Run& run_;
  const SampleFlags& flags_;
  const Tokenizer& tokenizer_;
  const int64_t window_;
  Sampler sampler_;
  int64_t written_ = 0, tokens_ = 0, largest_ = 0;
  double seconds_ = 0;
  bool outgrown_ = false;
};

void sample(Run& run, const Toolkit& kit, const SampleFlags& flags) {
  for (const std::string& text : flags.stop) expect_utf8(text, "--stop");
  StoredModel stored(run, run.context(), kit, find_model(kit.architecture, flags.model));
  stored.load_for_reading(flags.quantize);
  if (flags.model.empty()) run.note("The newest run is ", stored.checkpoint.folder(), ".");
  run.record("model", stored.checkpoint.folder());

  Conversation conversation(run, stored, flags);
  if (!flags.interactive || !flags.prompt.empty()) conversation.continue_from(flags.prompt);
  if (flags.interactive) run.note("Type a beginning and press Enter. Ctrl-D ends.");
  while (flags.interactive) {
    std::fputs("> ", stderr);
    std::string line;
    if (!std::getline(std::cin, line)) break;
    if (ends_with(line, "\r")) line.pop_back();
    try {
      conversation.continue_from(line);
    } catch (const InputError& error) {
      run.note(error.what());  // one bad line should not cost the loaded model
    }
  }
  if (flags.interactive) std::fputs("\n", stderr);
  conversation.finish();
}

}  // namespace

void add_sample_command(Program& program, const Toolkit& kit) {
  const auto f = std::make_shared<SampleFlags>();
  Flags& flags =
      program.command("sample", "Let a model write", [&kit, f](Run& run) { sample(run, kit, *f); });
  flags.add("--model", f->model, "A model's folder; by default this stage's newest run")
      .add("--prompt", f->prompt, "The text to continue")
      .add("--tokens", f->tokens, "The most tokens to write", 0, 1e8)
      .each("--stop", f->stop, "End before this text; it may be given several times")
      .add("--ignore-eos", f->ignore_eos, "Go on past the model's end token")
      .add("--temperature", f->sampling.temperature,
           "Lower is safer, higher is wilder; 0 always takes the likeliest", 0, 1e6)
      .add("--top-k", f->sampling.top_k, "Draw only from so many of the likeliest tokens; 0 is all",
           0, 1e18)
      .add("--top-p", f->sampling.top_p, "Draw only from the likeliest that add up to this", 0, 1)
      .add("--samples", f->samples, "How many continuations to write, as one batch", 1, 1e6)
      .add("--likeliest", f->likeliest, "First list so many of the likeliest next tokens", 0, 1e9)
      .add("--interactive", f->interactive, "Read one prompt after another from the keyboard");
  add_quantize_flag(flags, kit, f->quantize);
  kit.data->add_flags(flags);
}

}  // namespace pop
