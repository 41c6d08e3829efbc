// A flag is used or refused. The flags are taken from --help, so a new one cannot be forgotten.
#include <filesystem>
#include <map>

#include "common/support/files.hpp"
#include "common/support/json.hpp"
#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

struct Help {
  std::map<std::string, std::string> flags;  // with how their values are shown
  Words commands;

  Help(const std::string& program, const Words& command) {
    const Finished help = run_program(program, command + Words{"--help"});
    REQUIRE(help.status == 0);
    bool of_commands = false;
    for (const std::string& line : split(help.out, '\n')) {
      const Words words = split(line, ' ');
      of_commands = of_commands || line == "Subcommands:" || line == "SUBCOMMANDS:";
      if (words.size() < 2 || line.find_first_not_of(' ') > 10) continue;
      if (starts_with(words[0], "--")) flags[words[0]] = words[1];
      if (of_commands) commands.push_back(words[0]);
    }
  }
};

struct Gpt : Workshop {
  const Words sizes = split("--layers 1 --heads 2 --width 16 --context 8 --batch 4", ' ');
  const Words train = split("train --steps 4 --warmup-steps 1", ' ') + sizes;

  Gpt() {
    program = "05_gpt_mini";
    const std::string text = file_bytes(*this / "text.txt") + "<|endoftext|>";
    write("text.txt", text + text);
    write("other.txt", text);
    write("choices.jsonl", R"({"ctx": "Anna", "endings": ["sold", "the"], "label": 0})");
    for (const std::string size : {"270", "280"}) {
      succeed({"tokenize", "--tokenizer", "bpe", "--data", "text.txt", "--vocab-size", size,
               "--out", size});
    }
  }

  // All that a run gives, without what differs from one time to the next.
  std::string outcome(const Finished& run) const {
    std::string text;
    for (const auto& [key, value] : parse_json(run.out, "the output").members()) {
      const bool varies = contains(key, "second") || contains(key, "ms_") ||
                          contains(key, "_memory_") || key == "out";
      if (!varies || key == "planned_memory_bytes") text += key + dumped(value.value());
    }
    for (const std::string& line : split(run.err, '\n'))
      text += contains(line, "validation") ? "v" : "";
    for (const std::string& name : names_in(path())) text += name;
    return text;
  }

  // Tries each flag on a command that works, with the words that `values` has for it.
  void walk(const Words& command, const std::map<std::string, Words>& values) const {
    const auto start = [&](const Words& words) {
      const TemporaryFolder keep;
      for (const char* made : {"made", "runs", "new"}) {
        if (path_exists(*this / made)) std::filesystem::rename(*this / made, keep / made);
      }
      return run_program(
          program, Words{words[0]} + on_device() + Words(words.begin() + 1, words.end()), path());
    };
    const Finished plain = start(command);
    REQUIRE_MESSAGE(plain.status == 0, plain.err);
    const std::string usual = outcome(plain);

    for (const auto& [flag, shown] : Help(program, {command[0]}).flags) {
      const std::string name = flag;
      if (contains(" --device --threads --json --seed ", " " + name + " "))
        continue;  // every run keeps to these
      INFO(concat(command[0], " ", name));
      REQUIRE_MESSAGE(values.count(name), "this test needs a value for the new flag");
      if (values.at(name) == Words{"elsewhere"}) continue;

      Words words = command;
      if (const auto at = std::find(words.begin(), words.end(), name); at != words.end()) {
        words.erase(at, at + 2);
      }
      const Finished run = start(words + Words{name} + values.at(name));
      if (run.status == 2) {
        CHECK_MESSAGE(contains(run.err, name), run.err);
      } else {
        REQUIRE_MESSAGE(run.status == 0, run.err);
        CHECK(outcome(run) != usual);
      }
    }
  }
};

const Words elsewhere = {"elsewhere"};  // its effect cannot be seen from here, and has its own test

const std::map<std::string, Words> values = {{"--allow-special", {}},
                                             {"--batch", {"2"}},
                                             {"--beta1", {"0.1"}},
                                             {"--beta2", {"0.1"}},
                                             {"--choices", {"choices.jsonl"}},
                                             {"--clip", {"1e-9"}},
                                             {"--context", {"4"}},
                                             {"--cooldown-share", {"0.1"}},
                                             {"--data", {"other.txt"}},
                                             {"--dropout", {"0.5"}},
                                             {"--embedding-lr", {"0.1"}},
                                             {"--epsilon", {"0.1"}},
                                             {"--eval-every", {"2"}},
                                             {"--figures", {"new"}},
                                             {"--final-lr-share", {"0.9"}},
                                             {"--format", elsewhere},
                                             {"--heads", {"1"}},
                                             {"--ignore-eos", elsewhere},
                                             {"--interactive", elsewhere},
                                             {"--kernels", {"plain"}},
                                             {"--key", {"body"}},
                                             {"--layers", {"2"}},
                                             {"--likeliest", {"2"}},
                                             {"--lr", {"0.1"}},
                                             {"--max-sm", {"80"}},
                                             {"--memory-limit", elsewhere},
                                             {"--merges", {"280"}},
                                             {"--micro-batch", {"1"}},
                                             {"--model", {"model"}},
                                             {"--muon-lr", {"0.1"}},
                                             {"--muon-momentum", {"0.1"}},
                                             {"--nondeterministic", {}},
                                             {"--optimizer", {"sgd"}},
                                             {"--out", {"new"}},
                                             {"--overwrite", elsewhere},
                                             {"--plan", {}},
                                             {"--precision", {"bf16"}},
                                             {"--preset", {"nano"}},
                                             {"--profile", {}},
                                             {"--prompt", {"Anna"}},
                                             {"--rank-timeout", elsewhere},
                                             {"--ranks", elsewhere},
                                             {"--recompute", elsewhere},
                                             {"--report", {"new"}},
                                             {"--resume", elsewhere},
                                             {"--samples", {"2"}},
                                             {"--save-every", elsewhere},
                                             {"--schedule-steps", {"2"}},
                                             {"--shard-optimizer", {}},
                                             {"--shard-tokens", {"1000"}},
                                             {"--split", {"all"}},
                                             {"--steps", {"2"}},
                                             {"--stop", {"e"}},
                                             {"--stop-after", {"2"}},
                                             {"--temperature", {"0"}},
                                             {"--tokenizer", {"char"}},
                                             {"--tokens", {"3"}},
                                             {"--top-k", {"1"}},
                                             {"--top-p", {"0.01"}},
                                             {"--val-data", {"other.txt"}},
                                             {"--vocab-size", {"260"}},
                                             {"--warmup-steps", {"3"}},
                                             {"--weight-decay", {"9"}},
                                             {"--width", {"8"}}};

void need_pcre2() {
#ifndef POP_HAS_PCRE2
  skip("built without PCRE2");
#endif
}

}  // namespace

TEST_CASE("no command of any stage takes an empty path") {
  int tried = 0;
  for (const char* program : {"00_popcorn", "01_embedding", "02_lstm_cell", "03_training_loop",
                              "04_attention", "05_gpt_mini"}) {
    if (!path_exists(program_path(program))) continue;  // this stage was built alone
    for (const std::string& name : Help(program, {}).commands + Words{""}) {
      const Words command = split(name, ' ');
      for (const auto& [flag, shown] : Help(program, command).flags) {
        if (shown != "TEXT" || flag == "--prompt") continue;
        const Finished run = run_program(program, command + Words{flag, ""});
        CHECK_MESSAGE((run.status == 2 && contains(run.err, flag + " is empty")), run.err);
        ++tried;
      }
    }
  }
  CHECK(tried > 40);
}

TEST_CASE("every flag of a command changes what it does, or is refused") {
  need_pcre2();
  const Gpt shop;
  const Words on_text = shop.train + Words{"--data", "text.txt"};
  shop.succeed(on_text + Words{"--merges", "270", "--out", "model"});
  shop.succeed(on_text + Words{"--merges", "270", "--out", "second", "--seed", "2"});
  const auto with = [](const std::map<std::string, Words>& changes) {
    std::map<std::string, Words> all = changes;
    all.insert(values.begin(), values.end());
    return all;
  };
  shop.walk(on_text + Words{"--merges", "270"}, values);
  shop.walk(on_text + Words{"--tokenizer", "bpe", "--vocab-size", "270", "--optimizer", "sgd"},
            with({{"--optimizer", {"adamw"}}}));
  shop.walk({"eval", "--model", "second", "--split", "val"}, with({{"--merges", elsewhere}}));
  shop.walk({"sample", "--model", "second", "--prompt", "a<|endoftext|>"},
            with({{"--merges", elsewhere}}));
  shop.walk({"tokenize", "--merges", "270", "--prompt", "a<|endoftext|>"}, values);
  shop.walk({"prepare", "--merges", "270", "--data", "text.txt", "--out", "made"},
            with({{"--tokenizer", elsewhere}}));
}

TEST_CASE("--merges chooses the tokenizer, whatever the preset's is") {
  need_pcre2();
  const Gpt shop;
  shop.succeed(shop.train +
               Words{"--preset", "nano", "--data", "text.txt", "--merges", "270", "--out", "a"});
  CHECK(file_bytes(shop / "a/merges.txt") == file_bytes(shop / "270/merges.txt"));
}

TEST_CASE("a flag that could have no effect is refused by name") {
  need_pcre2();
  const Gpt shop;
  shop.succeed({"prepare", "--merges", "270", "--data", "text.txt", "--out", "shards"});
  shop.succeed(shop.train + Words{"--data", "shards", "--out", "a"});
  const std::pair<const char*, const char*> cases[] = {
      {"train --data shards --tokenizer char", "--tokenizer has no effect on shards"},
      {"train --data shards --vocab-size 300", "--vocab-size has no effect on shards"},
      {"train --data text.txt --data other.txt", "--data is given twice"},
      {"--steps 2 train", "--steps before train"},
      {"train --overwrite", "--overwrite has no effect without --out"},
      {"train --resume a --out a --overwrite", "--overwrite has no effect with --resume"},
      {"train --plan --profile", "--profile has no effect with --plan"},
      {"train --final-lr-share 1 --schedule-steps 5", "--schedule-steps has no effect"},
      {"train --final-lr-share 1 --cooldown-share 0.5", "--cooldown-share has no effect"},
      {"train --muon-lr 0.02", "--muon-lr has no effect without --optimizer muon"},
      {"train --lines", "--lines has no effect on train"},
      {"--lines", "--lines has no effect without --device emulated"},
      {"eval --model a --choices choices.jsonl --split val", "--split has no effect"},
      {"--figures new sample --model a", "--figures has no effect on sample"},
      {"cache --model a --tokens 2 --figures new", "--figures has no effect on cache"},
      {"cache --model a --tokens 2 --logits a/model.safetensors", "is not a file of logits"},
      {"tokenize --prompt a --kernels plain", "--kernels has no effect on tokenize"}};
  for (const auto& [words, message] : cases) shop.refuse(split(words, ' '), message);
  for (int i = 0; i < 2; ++i) shop.succeed(split("cache --model a --tokens 2 --logits l", ' '));

  const Finished gpu = run_program(shop.program, {"tokenize", "--prompt", "a", "--device", "gpu"});
  CHECK((gpu.status == 2 && contains(gpu.err, "runs no kernels")));
}

TEST_CASE("a lesson that only checks its kernels refuses the flags of its learning") {
  if (!path_exists(program_path("05_gpt_mini-checked"))) skip("the emulator was not built");
  for (const Words& words : {Words{"--steps", "5"}, Words{"bench", "--only", "gpt2"}}) {
    const Finished run = run_program("05_gpt_mini-checked", words + Words{"--device", "emulated"});
    CHECK_MESSAGE((run.status == 2 && contains(run.err, "has no effect with --device emulated")),
                  run.err);
  }
}
