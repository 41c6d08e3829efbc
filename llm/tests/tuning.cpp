// Instruction tuning: what is read, what is masked, and LoRA's adapters.
#include "llm/chat/tuning.hpp"

#include <algorithm>
#include <filesystem>

#include "03_training_loop/sampler/decoder.hpp"
#include "llm/chat/template.hpp"
#include "llm/checkpoint/adapter.hpp"
#include "llm/data/conversations.hpp"
#include "llm/models/architecture.hpp"
#include "llm/tests/ranks.hpp"
#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;
using doctest::Contains;

namespace {

// Each turn as its role's first letter, in capitals if it is learned, and its content.
std::string as_read(const std::string& bytes, const std::string& key = "") {
  const TemporaryFolder folder;
  Output output("", {false, "", "", /*silent=*/true});
  Corpus corpus(output, folder.write("a.json", bytes), {key, ""});
  if (!holds_conversations(corpus)) return "documents";
  std::string text;
  for (const Conversation& conversation : read_conversations(corpus, Split::train)) {
    for (const auto& [role, content, learned] : conversation.turns) {
      text += concat(learned ? 'A' : role[0], '(', content, ')');
    }
    text += ';';
  }
  return text;
}

std::vector<float> stored_floats(const std::string& path, const std::string& name, Shape shape) {
  const Safetensors file(path);
  std::vector<float> values(shape.count());
  for (const Safetensors::Entry& entry : file.entries()) {
    if (entry.name == name) file.read(view(values).reshaped(shape), entry);
  }
  return values;
}

}  // namespace

TEST_CASE("conversations are read in the layouts that people save") {
  CHECK(
      as_read("\xef\xbb\xbf{\"instruction\": \"q\", \"input\": \"\", \"output\": \"a\\r\\nb\"}\r\n"
              "\r\n{\"Instruction\": \"q\", \"input\": \"i\", \"output\": 42, \"text\": \"t\"}") ==
      "u(q)A(a\nb);u(q\n\ni)A(42);");
  CHECK(as_read(R"([{"messages": [{"role": "system", "content": "s"},
      {"role": "assistant", "content": "hello"},
      {"role": "User", "content": [{"type": "text", "text": "q"}]},
      {"role": "assistant", "content": "a", "weight": 0, "tool_calls": null},
      {"role": "user", "content": "r"}, {"role": "assistant", "content": "b"}]},
      {"system": "s", "conversations": [{"from": "human", "value": "q"},
                                        {"from": "gpt", "value": "a"}]}])") ==
        "s(s)a(hello)u(q)a(a)u(r)A(b);s(s)u(q)A(a);");
  CHECK(as_read(R"({"prompt": "r", "completion": " ", "input": null, "history": [["q", "a"]]})") ==
        "u(q)A(a)u(r)a( );");
  CHECK(as_read(R"({"input": "q", "output": "a"})") == "u(q)A(a);");
  CHECK(as_read(R"({"good": [{"role": "user", "content": "q"}]})", "good") == "u(q);");
  CHECK(as_read(R"({"instruction": "q", "output": "a"})", "output") == "documents");
  CHECK(as_read(R"({"text": "t", "question": "q"})") == "documents");

  const std::pair<const char*, const char*> faults[] = {
      {R"({"instruction": "q"})", "a.json, line 3 has no \"output\""},
      {R"({"text": "t"})", "line 3 has no \"messages\""},
      {R"({"instruction": "q", "output": {"a": 1}})", "line 3: \"output\" should be text"},
      {R"({"messages": "q"})", "line 3: \"messages\" should be a list"},
      {R"({"messages": [{"role": "tool", "content": "q"}]})", "line 3 has the role \"tool\""},
      {R"({"messages": [{"content": "q"}]})", "line 3 has a message without a \"role\""},
      {R"({"messages": [{"role": "user"}]})", "line 3 has a message without a \"content\""},
      {R"({"messages": [{"role": "assistant", "tool_calls": [1]}]})", "line 3 calls a tool"},
      {R"({"messages": [{"role": "user", "content": [{"image": "a"}]}]})", "line 3: \"content\""}};
  for (const auto& fault : faults) {
    CHECK_THROWS_WITH_AS(
        as_read(concat("{\"prompt\": \"q\", \"response\": \"a\"}\n\n", fault.first)),
        Contains(fault.second), InputError);
  }
}

TEST_CASE("an adapter that PEFT saved gives its logits, once it is merged") {
  Context context;
  const Architecture llama = llama_architecture();
  const Checkpoint own(source_path("llm/tests/fixtures/adapter"));
  Adapter adapter(own);
  const std::unique_ptr<Model> model =
      llama.make_model(context, llama.own_config(adapter.base.config(), {}), "none");
  Parameters& weights = model->parameters;
  Arena arena(context);
  weights.allocate(context, arena, false);
  adapter.read(weights, nullptr);
  adapter.base.load_weights(weights, nullptr);
  for (const Parameter& p : weights.table()) adapter.merge_into(p.name, p.stored(weights.masters));

  const std::string expected = own.folder() + "/expected.safetensors";
  const std::vector<float> ids = stored_floats(expected, "ids", {12});
  const std::vector<float> logits = stored_floats(expected, "logits", {11, 13});
  CHECK_CLOSE(download(model->decoder(context)->feed({ids.begin(), ids.end() - 1})),
              std::vector(logits.end() - 13, logits.end()), 1e-5);
}

#ifdef POP_HAS_PCRE2
namespace {

const std::string questions = R"({"instruction": "2+2", "output": "ab"}
{"instruction": "1+3", "input": "now", "output": "abc"}
{"instruction": "0+4", "output": "ab"}
{"instruction": "4", "output": "abab"}
{"instruction": "3+1", "output": "abc"})";

// The folder t has a tokenizer whose tokens are the bytes, <|endoftext|>, <s> and </s>.
void make_tokenizer(const TemporaryFolder& folder, const std::string& layout = "") {
  try {
    python_command("", "jinja2", "this test", "3.1.6");
  } catch (const InputError& error) {
    skip(error.what());
  }
  std::filesystem::create_directory(folder / "t");
  train_bpe("", 257)->save(folder / "t");
  folder.write("t/tokenizer_config.json", R"({"eos_token": "</s>", "added_tokens_decoder": {
      "257": {"content": "<s>", "special": true}, "258": {"content": "</s>", "special": true}}})");
  if (!layout.empty()) folder.write("t/chat_template.jinja", layout);
}

// Each sequence's targets, with a dot for one that is masked and ] for the end token.
std::string targets_of(const BatchSource& source, int64_t first = 0) {
  const Batch batch = read_batch(source, 259, first, source.sequences());
  const auto tokenizer = train_bpe("", 257);
  std::string text;
  for (size_t t = 0; t < batch.ids.size(); ++t) {
    const int target = batch.targets[t];
    text += target == masked ? "." : target == 258 ? "]" : tokenizer->token(target);
    if ((t + 1) % source.length() == 0) {
      text += ' ';
    } else if (target != masked && target != 258) {
      CHECK(batch.ids[t + 1] == target);
    }
  }
  return text;
}

// The folder "base" has a model of one layer that has no chat template.
struct Base : Workshop {
  Base() {
    program = "06_llama";
    if (device_flag() == std::string("cpu")) start_quickly();
    make_tokenizer(*this);
    write("q.jsonl", questions);
    REQUIRE(run_program(program, make("--out base"), path()).status == 0);
  }
  static Words make(const std::string& flags) {
    return split(
        "train --merges t --data text.txt --layers 1 --heads 2 --kv-heads 1 --width 16 "
        "--context 48 --batch 2 --steps 1 --device cpu " +
            flags,
        ' ');
  }
  static Words tune(const std::string& flags) {
    return split("train --model base --data q.jsonl --batch 2 --warmup-steps 0 " + flags, ' ');
  }
};

}  // namespace

TEST_CASE("only answers and their end tokens are targets") {
  const TemporaryFolder folder;
  const auto open = [&](const std::string& content, int64_t length) {
    make_tokenizer(folder,
                   concat("{% for m in messages %}<s>{{ m.role[0] }}", content,
                          "</s>-{% endfor %}{% if add_generation_prompt %}<s>a{% endif %}"));
    Output output("", {false, "", "", /*silent=*/true});
    Corpus corpus(output, folder / "a.jsonl");
    return conversation_dataset(corpus, *load_bpe(folder / "t"), {length});
  };
  folder.write("a.jsonl", questions + R"(
{"instruction": "a question that is too long", "output": "a"}
{"instruction": "no answer", "output": ""}
{"history": [["q", "one"]], "instruction": "</s>", "output": "a</s>"})");
  const std::string plainly = "{{ m.content }}";
  const Dataset whole = open(plainly, 100), cut = open(plainly, 13);
  CHECK(targets_of(*whole.validation) == "......one]...........a</s>]....... ");
  CHECK(whole.questions.at(0).text == "q");
  CHECK(targets_of(*cut.validation) == "......one].. ");
  CHECK(cut.fingerprint == whole.fingerprint);

  // Every pass has each conversation once, in an order of its own.
  Words first = split(targets_of(*cut.training), ' '),
        second = split(targets_of(*cut.training, 4), ' ');
  CHECK(first != second);
  std::sort(first.begin(), first.end());
  std::sort(second.begin(), second.end());
  CHECK(first == second);
  CHECK(first == Words{"........ab].", "........ab].", "........abc]", "......abab]."});

  const std::string rewriting = "{{ '!' if loop.last and m.role[0] == 'a' }}" + plainly;
  CHECK(targets_of(*open(rewriting, 100).validation) ==
        "......!one]........................ .....................!a</s>]....... ");
  CHECK_THROWS_WITH_AS(open("{{ raise_exception('no fours') if m.content == '4' }}", 100),
                       Contains("a.jsonl, line 4: the chat template"), InputError);
}

DEVICE_TEST("LoRA learns, resumes to the same bytes, and gives one loss merged or not") {
  if (emulated()) skip("too many steps for the emulator");
  Base shop;
  const std::string base = file_bytes(shop / "base/model.safetensors");
  const std::string lora = "--lora 2 --lr 0.03 --dropout 0.1 --steps 8 --out ";
  const Finished whole = shop.succeed(shop.tune(lora + "whole"));
  CHECK(whole.number("after/val_loss") < whole.number("before/val_loss") - 0.02);
  CHECK(whole.text("after/answers/0/question") == "3+1");
  CHECK(whole.number("parameters") == 2 * (2 * 32 + 2 * 24 + 3 * (16 + 48)));
  shop.succeed(shop.tune(lora + "parts --stop-after 3 --recompute full"));
  shop.refuse({"train", "--resume", "parts", "--lora", "3"}, "--lora is 2");
  shop.succeed({"train", "--resume", "parts"});
  CHECK((file_bytes(shop / "parts/adapter_model.safetensors") ==
         file_bytes(shop / "whole/adapter_model.safetensors")));
  CHECK((file_bytes(shop / "base/model.safetensors") == base));

  const Words merge = {"merge", "--model", "whole", "--out", "merged"};  // which takes no --device
  REQUIRE(run_program(shop.program, merge, shop.path()).status == 0);
  CHECK(contains(run_program(shop.program, merge, shop.path()).err, "another run: replace it"));
  const auto is_the_runs = [&](double loss) {
    return loss ==
           doctest::Approx(whole.number("val_loss")).epsilon(device() == Device::gpu ? 1e-2 : 1e-5);
  };
  CHECK(is_the_runs(shop.succeed({"eval", "--model", "whole"}).number("loss")));
  CHECK(is_the_runs(
      shop.succeed(split("eval --model merged --data q.jsonl --split val", ' ')).number("loss")));
  CHECK(
      is_the_runs(shop.succeed(split("train --model whole --data q.jsonl --lora 2 --steps 1", ' '))
                      .number("before/val_loss")));
  std::filesystem::remove(shop / "whole/generation_config.json");
  shop.write("base/generation_config.json", R"({"max_new_tokens": 1, "eos_token_id": 258})");
  const Finished answered = shop.succeed(split("chat --model whole --prompt 3+1", ' '));
  CHECK(answered.number("prompt_tokens") == std::string("User:\n3+1\n\nAssistant:\n").size());
  CHECK(answered.number("ids") == 1);
}

DEVICE_TEST("LoRA's run on plain kernels has the loss of the one on the CPU's tuned code") {
  const Base shop;
  const Words train = split(
      "train --model base --data q.jsonl --lora 2 --steps 2 --batch 1 --context 24 --lr 0.05 "
      "--warmup-steps 0",
      ' ');
  const Finished tuned =
      run_program(shop.program, train + split("--device cpu --json", ' '), shop.path());
  const Finished plain = shop.succeed(train + Words{"--kernels", "plain"});
  CHECK(plain.number("val_loss") == doctest::Approx(tuned.number("val_loss")).epsilon(1e-4));
  CHECK(plain.number("val_loss") < plain.number("before/val_loss") - 0.01);
}

TEST_CASE("an adapter replaces nothing unasked, and knows its base") {
  Base shop;
  const std::string lora = "--lora 2 --steps 1 --out ";
  const Words on_text = split("train --model base --data text.txt " + lora + "a", ' ');
  const Finished plan = shop.succeed(on_text + Words{"--plan"}), run = shop.succeed(on_text);
  CHECK(plan.number("planned_memory_bytes") == run.number("planned_memory_bytes"));
  CHECK(plan.number("memory/optimizer") == plan.number("memory/parameters"));
  CHECK(plan.number("memory/frozen") >= 4 * plan.number("frozen_parameters"));
  shop.refuse(on_text, "holds another run");
  shop.refuse(split("merge --model a --out base --overwrite", ' '), "base/config.json");
  shop.refuse(split("merge --model a --out a --overwrite", ' '), "popcorn_to_gpt.json");
  shop.refuse(split("merge --model base", ' '), "nothing to merge");
  shop.refuse(split("train --model a --lora 3", ' '), "its own rank of 2");
  shop.refuse(split("train --lora 3", ' '), "name one with --model");
  shop.refuse(split("train --data q.jsonl", ' '), "Name a model to tune with --model");
  shop.refuse(shop.tune("--lora 2 --optimizer muon --embedding-lr 1"), "no effect with --lora");

  const std::string settings = file_bytes(shop / "a/adapter_config.json");
  shop.write("a/adapter_config.json", "{\"use_dora\": true," + settings.substr(1));
  shop.refuse({"sample", "--model", "a"}, "use_dora");
  shop.write("a/adapter_config.json", settings);
  shop.succeed(shop.make("--seed 2 --out base --overwrite"));
  shop.refuse({"sample", "--model", "a"}, "was trained on other weights");
  std::filesystem::rename(shop / "base", shop / "moved");
  shop.refuse({"sample", "--model", "a"}, "base_model_name_or_path");
  std::filesystem::rename(shop / "moved", shop / "base");

  // Without --lora, all weights learn. Each kind of run takes the other's files away.
  const Finished full = shop.succeed(shop.tune("--steps 8 --lr 0.01 --out a --overwrite"));
  CHECK(full.number("after/val_loss") < full.number("before/val_loss") - 0.3);
  CHECK(!path_exists(shop / "a/adapter_config.json"));
  CHECK(!path_exists(shop / "a/adapter_model.safetensors"));
  shop.succeed(on_text + Words{"--overwrite"});
  CHECK(!path_exists(shop / "a/config.json"));
  CHECK(!path_exists(shop / "a/model.safetensors"));
}

TEST_CASE("two ranks train an adapter as one process does") {
  const RanksFolder folder;
  const Base shop;
  setenv("GPT", program_path("06_llama").c_str(), 1);
  const std::string train = concat("\"$GPT\" train --device cpu --model '", shop / "base",
                                   "' --lora 2 --steps 20 --eval-every 10 --rank-timeout 120 ");
  folder.succeeds(concat("cat '", shop / "q.jsonl", "' | ", train, "--data - --out alone"));
  folder.succeeds("mpirun -np 2 " + train + "--shard-optimizer --micro-batch 1 --out two --data '" +
                  shop / "q.jsonl" + "'");
  folder.check_same_run("two", "alone");
}
#endif
