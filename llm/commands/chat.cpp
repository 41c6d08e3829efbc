// `chat`: a conversation at the keyboard, or one answer.
#include "llm/chat/chat.hpp"

#include <unistd.h>

#include <cstdio>

#include "llm/chat/keyboard.hpp"
#include "llm/commands/stored_model.hpp"

namespace pop {
namespace {

struct ChatFlags {
  std::string model, system, quantize = "none";
  std::optional<std::string> prompt;
  std::optional<int64_t> tokens, context, top_k;
  std::optional<float> temperature, top_p, repetition_penalty;
  std::vector<std::string> stop;
};

ChatSettings settings_from(Run& run, const ChatFlags& flags, const StoredModel& stored) {
  const std::string& own = stored.checkpoint.folder();  // PEFT leaves the file with the base
  const bool has_own = path_exists(own + "/generation_config.json");
  Generation g = Generation::read(run, has_own ? own : stored.whole().folder());
  if (flags.temperature == 0.0f) run.refuse({"--top-k", "--top-p"}, "with --temperature 0");
  if (flags.temperature || flags.top_k || flags.top_p) g.greedy = false;
  if (!flags.temperature && (flags.top_k || flags.top_p) && g.sampling.temperature == 0) {
    g.sampling.temperature = 1;
  }
  g.sampling = {flags.temperature.value_or(g.sampling.temperature),
                flags.top_k.value_or(g.sampling.top_k), flags.top_p.value_or(g.sampling.top_p)};
  g.repetition_penalty = flags.repetition_penalty.value_or(g.repetition_penalty);
  g.tokens = flags.tokens.value_or(g.tokens);

  const int64_t context = flags.context.value_or(stored.model->window());
  expect_context_fits(*stored.model, context);
  return {g, context, flags.system, flags.stop};
}

struct Speed {
  double tokens = 0, seconds = 0;
  double add(int64_t more_tokens, double more_seconds) {  // returns the mean so far
    return (tokens += more_tokens) / (seconds += more_seconds);
  }
};

// Shows each answer as it comes, and records it.
class Turns {
 public:
  Turns(Run& run, Chat& chat, const Tokenizer& tokenizer, bool at_keyboard)
      : run_(run), chat_(chat), tokenizer_(tokenizer), at_keyboard_(at_keyboard) {
    run.record("text", "");
    run.record_empty_list("turns");
  }

  void take(const std::string& message) {
    expect_utf8(message, "the message");
    note_unusual_tokens(run_, tokenizer_, message);
    const CtrlC stops_the_answer(at_keyboard_);
    const Answer answer = chat_.answer(message, [&](const std::string& piece) {
      run_.write(piece);
      return !CtrlC::pressed();
    });
    run_.write("\n");
    explain(answer);
    time(answer);
    record("", answer);
    record(concat("turns/", turns_, "/"), answer);
    run_.record(concat("turns/", turns_++, "/prompt"), message);
  }

  int64_t taken() const { return turns_; }

 private:
  void explain(const Answer& answer) {
    if (answer.dropped_turns > 0) {
      run_.note("The context was full, so the model no longer sees the oldest ",
                answer.dropped_turns == 1 ? "turn." : concat(answer.dropped_turns, " turns."));
    }
    if (answer.reason == "context") run_.note("The answer filled the context, and was cut off.");
    if (answer.reason == "length") run_.note("The answer was cut off. --tokens allows more.");
  }

  // The first token comes with the prefill. An emulator's times say nothing.
  void time(const Answer& answer) {
    if (run_.context().emulated()) return;
    const int64_t read = answer.prompt_tokens - answer.cached_tokens;
    const int64_t decoded = static_cast<int64_t>(answer.ids.size()) - 1;
    run_.record("prompt_tokens_per_second", prefill_.add(read, answer.prefill_seconds));
    std::string times = concat("read ", with_commas(read), " tokens in ",
                               significant(answer.prefill_seconds, 2), " s");
    if (decoded > 0) {
      run_.record("tokens_per_second", decode_.add(decoded, answer.decode_seconds));
      times += concat(", and wrote ", with_commas(decoded + 1), " at ",
                      significant(decoded / answer.decode_seconds), " a second");
    }
    if (at_keyboard_) run_.note(run_.styled(Style::dim, concat('(', times, ')')), '\n');
  }

  void record(const std::string& path, const Answer& answer) {
    run_.record(path + "text", answer.text);
    run_.record(path + "ids", answer.ids);
    run_.record(path + "finish_reason", answer.reason);
    run_.record(path + "prompt_tokens", answer.prompt_tokens);
    run_.record(path + "cached_tokens", answer.cached_tokens);
    run_.record(path + "dropped_turns", answer.dropped_turns);
  }

  Run& run_;
  Chat& chat_;
  const Tokenizer& tokenizer_;
  const bool at_keyboard_;
  int64_t turns_ = 0;
  Speed prefill_, decode_;
};

void chat(Run& run, const Toolkit& kit, const ChatFlags& flags) {
  if (flags.prompt && flags.prompt->empty()) throw InputError("--prompt is empty: ask something");
  expect_utf8(flags.system, "--system");
  for (const std::string& text : flags.stop) expect_utf8(text, "--stop");
  StoredModel stored(run, run.context(), kit, find_model(kit.architecture, flags.model));
  const std::string& folder = stored.checkpoint.folder();
  if (flags.model.empty()) run.note("The newest run is ", folder, ".");
  run.record("model", folder);
  const ChatSettings settings = settings_from(run, flags, stored);
  const ChatTemplate layout(*stored.tokenizer, folder);
  stored.load_for_reading(flags.quantize);

  const bool at_keyboard = !flags.prompt && isatty(STDIN_FILENO);
  Chat chat(run.context(), *stored.model, layout, settings);
  Turns turns(run, chat, layout.tokenizer(), at_keyboard);
  if (flags.prompt) return turns.take(*flags.prompt);

  if (at_keyboard) {
    run.note("Type a message and press Enter. Ctrl-C stops an answer, and Ctrl-D ends the chat.");
  }
  const MessageReader reader(at_keyboard);
  while (const std::optional<std::string> message = reader.next()) {
    if (message->find_first_not_of(" \t\n") == std::string::npos) continue;
    try {
      turns.take(*message);
    } catch (const InputError& error) {
      // A script's later lines would go on without this one.
      if (!at_keyboard) throw InputError("turn ", turns.taken() + 1, ": ", error.what());
      run.note(CtrlC::pressed() ? "" : concat("No answer: ", error.what(), '.'));
    }
  }
  if (at_keyboard) std::fputs("\n", stderr);
}

}  // namespace

void add_chat_command(Program& program, const Toolkit& kit) {
  const auto f = std::make_shared<ChatFlags>();
  Flags& flags = program.command("chat", "Hold a conversation with a model",
                                 [&kit, f](Run& run) { chat(run, kit, *f); });
  flags.add("--model", f->model, "A model's folder; by default this stage's newest run")
      .add("--prompt", f->prompt, "One message to answer, in place of a conversation")
      .add("--system", f->system, "Instructions that stand before the conversation")
      .add("--tokens", f->tokens, "The most tokens in an answer (default: the model's, or 2048)", 1,
           1e8)
      .add("--temperature", f->temperature,
           "Lower is safer, higher is wilder; 0 always takes the likeliest (default: the model's)",
           0, 1e6)
      .add("--top-k", f->top_k, "Draw only from so many of the likeliest tokens; 0 is all", 0, 1e18)
      .add("--top-p", f->top_p, "Draw only from the likeliest that add up to this", 0, 1)
      .add("--repetition-penalty", f->repetition_penalty,
           "Above 1, tokens that have occurred become less likely", 0.01, 100)
      .each("--stop", f->stop, "End an answer before this text; it may be given several times")
      .add("--context", f->context, "The most tokens to keep in view (default: all that it can)", 2,
           1e9);
  add_quantize_flag(flags, kit, f->quantize);
  kit.data->add_flags(flags);
}

}  // namespace pop
