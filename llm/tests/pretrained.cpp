// A model's own tokens, end and template, through the real program. The expected ids follow the
// rules that llm/tests/transformers_model.py holds against transformers itself.
#include <deque>
#include <filesystem>
#include <set>

#include "05_gpt_mini/gpt.hpp"
#include "common/support/json.hpp"
#include "llm/checkpoint/huggingface/tokenizer.hpp"
#include "llm/checkpoint/safetensors.hpp"
#include "llm/data/shards/shard.hpp"
#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;

#ifdef POP_HAS_PCRE2
using Ids = std::vector<int>;

static Ids operator+(Ids first, const Ids& second) {  // in a namespace, it would hide that of Words
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

namespace {

constexpr int end_of_text = 256, pad = 257, own_end = 258, topping = 259;

// With no merges, each byte is a token.
Ids bytes(const std::string& text) {
  static const auto plain = train_bpe("", 257);
  return plain->encode(text);
}

Ids ids_of(const Finished& finished) {
  Ids ids(static_cast<size_t>(finished.number("ids")));
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = finished.number(concat("ids/", i));
  return ids;
}

// The folder m holds a GPT-2 that says `script` after a prompt of one token, whatever that is. Its
// blocks do nothing, a token's embedding is its id in binary, and the positions drown out the text.
struct Pretrained : Workshop {
  explicit Pretrained(const Ids& script = {}, int rows = 260) {
    program = "05_gpt_mini";
    start_quickly();
    std::filesystem::create_directory(*this / "m");
    train_bpe("", 257)->save(*this / "m");
    write("m/tokenizer_config.json", R"({"eos_token": "<|end|>", "pad_token": "[PAD]",
      "added_tokens_decoder": {"257": {"content": "[PAD]", "special": true},
        "258": {"content": "<|end|>", "special": true}, "259": {"content": "hot butter"}}})");
    configure(R"("eos_token_id": 258)", rows);

    constexpr int width = 24;
    const auto code = [](int id, int i) { return (id >> i / 2 & 1) == i % 2 ? 1.0f : -1.0f; };
    const auto model = textbook_gpt({rows, 32, 1, 1, width, 4});
    std::deque<std::vector<float>> values;
    std::vector<NamedTensor> tensors;
    for (const Parameter& p : model->parameters.table()) {
      const Tensor shaped(nullptr, p.shape, Type::f32, Device::cpu);
      std::vector<float>& v = values.emplace_back(shaped.count(), p.name == "ln_f.weight");
      for (size_t i = 0; i < v.size(); ++i) {
        const size_t row = i / width;
        if (p.name == "wte.weight") v[i] = 4 * code(row, i % width);
        if (p.name == "wpe.weight" && row < script.size())
          v[i] = 400 * code(script[row], i % width);
      }
      tensors.push_back({p.name, view(v).reshaped(p.shape)});
    }
    write_safetensors(*this / "m/model.safetensors", tensors);
  }

  void configure(const std::string& members, int rows = 260) const {
    write("m/config.json", concat(R"({"model_type": "gpt2", "n_positions": 32, "n_layer": 1,
      "n_head": 1, "n_embd": 24, "n_inner": 4, "vocab_size": )",
                                  rows, ", ", members, "}"));
  }

  void write_tokenizer_json(const std::string& members) const {
    write("m/tokenizer.json",
          concat(R"({"pre_tokenizer": {"type": "ByteLevel"}, "model": {"merges": [], "vocab": )",
                 file_bytes(*this / "m/vocab.json"), "}, ", members, "}"));
  }

  Ids tokens(const std::string& text, const Words& flags = {"--model", "m"}) const {
    return ids_of(succeed(Words{"tokenize", "--prompt", text} + flags));
  }
  Ids special(const std::string& text, const std::string& model = "m") const {
    return tokens(text, {"--model", model, "--allow-special"});
  }

  static Words sample(const std::string& model = "m") {
    return {"sample", "--model", model, "--prompt", ">", "--tokens", "8", "--temperature", "0"};
  }
  static Words tune(const std::string& data, const std::string& out) {
    return {"train", "--model", "m",       "--data", data,        "--out", out,
            "--lr",  "0",       "--steps", "2",      "--context", "4"};
  }
};

}  // namespace

TEST_CASE("added tokens get their ids from each of the files that can list them") {
  const Pretrained shop;
  const auto check = [&] {
    const std::string text = "ahot butter<|end|>[PAD]<|endoftext|>";
    CHECK(shop.special(text) == bytes("a") + Ids{topping, own_end, pad, end_of_text});
    CHECK(shop.tokens(text, {"--merges", "m/merges.txt"}) ==
          bytes("a") + Ids{topping} + bytes("<|end|>[PAD]<|endoftext|>"));
  };
  check();

  shop.write("m/tokenizer_config.json", "{}");
  shop.write("m/added_tokens.json", R"({"hot butter": 259, "<|end|>": 258, "[PAD]": 257})");
  shop.write("m/special_tokens_map.json",
             R"({"eos_token": {"content": "<|end|>"}, "additional_special_tokens": ["[PAD]"]})");
  check();

  shop.write("m/added_tokens.json", R"({"[PAD]": 257, "<|end|>": 258, "hot butter": 300})");
  shop.refuse(shop.sample(), "is listed with the id 300, but the vocabulary gives it 259");

  shop.write("m/added_tokens.json", "{}");
  shop.write("m/special_tokens_map.json", "{}");
  shop.write_tokenizer_json(R"("added_tokens": [{"id": 257, "content": "[PAD]", "special": true},
    {"id": 258, "content": "<|end|>", "special": true}, {"id": 259, "content": "hot butter"}])");
  check();
}

TEST_CASE("an added token's flags decide where it counts, and no safe cut changes that") {
  const Pretrained shop({}, 263);
  shop.write("m/tokenizer_config.json", R"({"added_tokens_decoder": {
    "257": {"content": "<l>", "lstrip": true}, "258": {"content": "<r>", "rstrip": true},
    "259": {"content": "pop", "single_word": true}, "260": {"content": "ab c"},
    "261": {"content": "cd", "normalized": false}, "262": {"content": "ab"}}})");
  CHECK(shop.tokens("x \u3000<l> <r>\n\ty") ==
        bytes("x") + Ids{257} + bytes(" ") + Ids{258} + bytes("y"));
  CHECK(shop.tokens("pop,épop pop_ pop") == Ids{259} + bytes(",épop pop_ ") + Ids{259});
  CHECK(shop.tokens("ab c") == Ids{260});                           // the longest
  CHECK(shop.tokens("ab cd") == Ids{262} + bytes(" ") + Ids{261});  // but "cd" is looked for first

  // Some merges, so that the pieces matter.
  const char* parts[] = {"<l>", "<r>", "pop", "ab", "ab c", "cd", "'", "ll", "猫", "\t", " ", "\n"};
  for (const int kinds : {12, 10}) {
    std::string text;
    for (const int i : Random(kinds).integers(300, kinds)) text += parts[i];
    TokenizerFiles files = TokenizerFiles::read(shop / "m", "");
    const Learned learned = learn_merges(text + text, 500);
    TokenizerFiles both = TokenizerFiles::of(learned.tokens, learned.merges);
    for (AddedToken token : files.added) {
      token.id = static_cast<int>(learned.tokens.size() + both.added.size());
      if (!token.special) both.added.push_back(token);
    }
    const BpeTokenizer tokenizer(both);
    std::set<size_t> cuts;
    for (size_t seen = 0; seen < text.size(); ++seen) {
      if ((text[seen] & 0xc0) != 0x80) cuts.insert(tokenizer.last_safe_cut(text.substr(0, seen)));
    }
    CHECK(cuts.size() > 15);
    const Ids whole = tokenizer.encode(text);
    for (const size_t cut : cuts) {
      CHECK(tokenizer.encode(text.substr(0, cut)) + tokenizer.encode(text.substr(cut)) == whole);
    }
  }
}

TEST_CASE("a start token is followed, and other settings that change the ids are refused by name") {
  const Pretrained shop;
  shop.configure(R"("eos_token_id": 256)");
  shop.write("m/tokenizer_config.json", R"({"add_bos_token": true})");
  CHECK(shop.tokens("a") == Ids{end_of_text} + bytes("a"));
  CHECK(shop.succeed({"eval", "--model", "m", "--data", shop.write("t.txt", "abc")})
            .number("tokens") == 3);

  for (const std::string setting : {R"("add_prefix_space": true)", R"("add_eos_token": true)",
                                    R"("tokenizer_class": "LlamaTokenizer")", R"("eos_token": 5)",
                                    R"("added_tokens_decoder": {"x": {"content": "y"}})"}) {
    shop.write("m/tokenizer_config.json", "{" + setting + "}");
    shop.refuse(shop.sample(), setting.substr(0, setting.find(':')));
  }

  const std::string start = R"({"SpecialToken": {"id": "s"}})", text = R"({"Sequence": {}})";
  const auto with_template = [&](const std::string& parts) {
    shop.write_tokenizer_json(R"("post_processor": {"type": "TemplateProcessing",
      "special_tokens": {"s": {"ids": [256]}}, "single": [)" +
                              parts + "]}");
  };
  shop.write("m/tokenizer_config.json", "{}");
  with_template(start + "," + text);
  CHECK(shop.tokens("a") == Ids{end_of_text} + bytes("a"));
  shop.write("m/tokenizer_config.json", R"({"add_prefix_space": true})");
  shop.refuse(shop.sample(), "add_prefix_space");
  shop.write("m/tokenizer_config.json", "{}");
  with_template(text + "," + start);
  shop.refuse(shop.sample(), "puts a token after every text");
}

TEST_CASE("a tokenizer may have more added tokens than its model has rows") {
  const Pretrained shop(bytes("ok") + Ids{own_end}, 259);
  CHECK(shop.succeed(shop.sample()).text("text") == ">ok");
  shop.refuse(shop.sample() + Words{"--prompt", "hot butter"}, "resize_token_embeddings");
}

TEST_CASE("sample stops at the model's end token, and generation_config.json has the last word") {
  const Pretrained shop(bytes("a") + Ids{end_of_text, topping, pad, own_end} + bytes("bcd"));
  const Finished ended = shop.succeed(shop.sample());
  CHECK(ended.text("completion") == "a<|endoftext|>hot butter[PAD]");
  CHECK(ids_of(ended) == bytes("a") + Ids{end_of_text, topping, pad, own_end});
  CHECK(ended.text("finish_reason") == "eos");

  const Finished on = shop.succeed(shop.sample() + Words{"--ignore-eos"});
  CHECK(on.text("completion") == "a<|endoftext|>hot butter[PAD]<|end|>bcd");
  CHECK(on.text("finish_reason") == "length");

  const auto length_with = [&](const std::string& generation) {
    shop.write("m/generation_config.json", generation);
    return shop.succeed(shop.sample()).number("ids");
  };
  CHECK(length_with(R"({"eos_token_id": [258, 257]})") == 4);
  CHECK(length_with(R"({"eos_token_id": 256})") == 2);
  CHECK(length_with(R"({"eos_token_id": 50256})") == 8);  // which this model cannot write
  CHECK(length_with("{}") == 8);
  shop.write("m/generation_config.json", R"({"eos_token_id": "<|end|>"})");
  shop.refuse(shop.sample(), "eos_token_id");
}

TEST_CASE("--stop ends the text before it, across tokens and inside one") {
  const Pretrained shop(bytes("[é[é]") + Ids{topping});
  const auto until = [&](const Words& flags) {
    const Finished finished = shop.succeed(shop.sample() + flags);
    CHECK(contains(finished.err, finished.text("text") + "\n"));  // as it was streamed
    return finished.text("completion") + "|" + finished.text("finish_reason");
  };
  CHECK(until({"--stop", "[é]"}) == "[é|stop");
  CHECK(until({"--stop", "zz", "--stop", "t b", "--stop", "butter"}) == "[é[é]ho|stop");
  CHECK(until({"--stop", ">[", "--stop", "butter!"}) == "[é[é]hot butter|length");
  shop.refuse(shop.sample() + Words{"--stop", ""}, "--stop");
  shop.refuse(shop.sample() + Words{"--stop", "\xc3"}, "--stop is not UTF-8");
}

TEST_CASE("an escape that a model writes, or that a token holds, stays text") {
  const Pretrained shop(bytes("\x1b[2J\u009b\x7f\r"));
  const Finished sample = shop.succeed(shop.sample() + Words{"--likeliest", "260"});
  CHECK(sample.text("completion") == "\x1b[2J\u009b\x7f\r");
  const std::string prompt = "a\x1b]0;\u009b\a";
  for (const Finished& finished :
       {sample, shop.succeed({"tokenize", "--model", "m", "--prompt", prompt})}) {
    for (const char* raw : {"\x1b", "\u009b", "\x7f", "\r", "\a"}) {
      CHECK_FALSE(contains(finished.err + finished.out, raw));
    }
  }
  shop.succeed({"attention", "--model", "m", "--prompt", prompt, "--report", "maps.html"});
  CHECK_FALSE(contains(file_bytes(shop / "maps.html"), "\x1b"));
}

TEST_CASE("a special token in a text is text unless --allow-special, in every command") {
  const Pretrained shop(bytes("abcdefghijklmnop"));
  const Words allow = {"--allow-special"};
  const Words sample = shop.sample() + Words{"--prompt", "<|end|>", "--tokens", "1"};
  const Finished as_text = shop.succeed(sample);
  CHECK(as_text.text("completion") == "g");  // the seventh position
  CHECK(contains(as_text.err, "--allow-special"));
  CHECK(shop.succeed(sample + allow).text("completion") == "a");

  std::string text;
  for (int i = 0; i < 20; ++i) text += "a<|end|>";
  const Words eval = {"eval", "--model", "m", "--data", shop.write("t.txt", text)};
  CHECK(shop.succeed(eval).number("tokens") == 159);
  CHECK(shop.succeed(eval + allow).number("tokens") == 39);
  shop.refuse({"attention", "--model", "m", "--prompt", "<|end|>", "--allow-special"}, "1 tokens");

  const Words half = {"--stop-after", "1"};
  CHECK(contains(shop.succeed(shop.tune("t.txt", "yes") + half + allow).err, ": 40 tokens"));
  CHECK(contains(shop.succeed({"train", "--resume", "yes"}).err, ": 40 tokens"));
  CHECK(contains(shop.succeed({"eval", "--model", "yes"}).err, ": 40 tokens"));
  CHECK(contains(shop.succeed(shop.tune("t.txt", "no") + half).err, ": 160 tokens"));
  shop.refuse({"train", "--resume", "no", "--allow-special"}, "began without --allow-special");
  shop.refuse({"train", "--tokenizer", "char", "--allow-special"}, "has no special tokens");
}

TEST_CASE("fine-tuning carries over tokens, template, end tokens and config keys, but no path") {
  const Pretrained shop(bytes("ok") + Ids{pad});
  const std::string here = json_string(shop / "base");
  shop.configure(R"("eos_token_id": [258, 256], "bos_token_id": 257, "pad_token_id": 257,
    "torch_dtype": "float16", "n_ctx": 7, "task": {"top_k": 5, "logs": "C:\\Users\\me"},
    "_name_or_path": "models/base", "made_from": )" +
                 here);
  const std::string config = file_bytes(shop / "m/tokenizer_config.json");
  shop.write(
      "m/tokenizer_config.json",
      concat(R"({"name_or_path": )", here, R"(, "tokenizer_file": )", here, ',', config.substr(1)));
  shop.write("m/generation_config.json", R"({"eos_token_id": [258, 257], "top_p": 0.5})");
  shop.write("m/chat_template.jinja", "{{ messages[0].content }}<|end|>\n");
  shop.succeed(shop.tune("text.txt", "new"));

  CHECK(shop.special("hot butter[PAD]<|end|>", "new") == Ids{topping, pad, own_end});
  CHECK(ids_of(shop.succeed(shop.sample("new"))) == bytes("ok") + Ids{pad});
  CHECK(file_bytes(shop / "new/chat_template.jinja") == file_bytes(shop / "m/chat_template.jinja"));
  const auto value = [&](const std::string& file, const std::string& key) {
    return dumped(read_json(shop / "new/" + file)[key].value());
  };
  CHECK(value("tokenizer_config.json", "pad_token") == R"("[PAD]")");
  CHECK(value("generation_config.json", "top_p") == "0.5");
  CHECK(value("config.json", "eos_token_id") == "[258,256]");
  CHECK(value("config.json", "bos_token_id") + value("config.json", "pad_token_id") == "257257");
  CHECK(value("config.json", "task") == R"({"top_k":5})");
  CHECK(value("config.json", "torch_dtype") == R"("float32")");
  CHECK(value("config.json", "n_ctx") == "32");  // llama.cpp's converter needs it
  for (const auto& file : std::filesystem::directory_iterator(shop / "new")) {
    if (file.path().extension() != ".json") continue;
    CHECK_FALSE(contains(file_bytes(file.path()), shop.path()));
    CHECK_FALSE(contains(file_bytes(file.path()), "name_or_path"));
  }

  std::filesystem::create_directory(shop / "m/additional_chat_templates");
  shop.write("m/additional_chat_templates/tools.jinja", "T");
  shop.succeed(shop.tune("text.txt", "new") + Words{"--overwrite"});
  CHECK(contains(value("tokenizer_config.json", "chat_template"),
                 R"([{"name":"tools","template":"T"},{"name":"default","template":"{{ messages)"));
  CHECK_FALSE(path_exists(shop / "new/chat_template.jinja"));  // which would hide the list
}

TEST_CASE("an embedding may have rows to spare, which are kept and never sampled") {
  const Pretrained shop({1000}, 1024);
  CHECK(ids_of(shop.succeed(shop.sample()))[0] < 260);
  shop.succeed(shop.tune("text.txt", "new"));
  CHECK(read_json(shop / "new/config.json")["vocab_size"].integer(0, 9999) == 1024);
  shop.configure(R"("eos_token_id": 1000)", 1024);
  shop.refuse(shop.sample(), "only 260 tokens in common");
  Pretrained({}, 2000).refuse(shop.sample(), "does not belong");
}

TEST_CASE("documents are parted by the model's own end token, and other shards are refused") {
  const Pretrained shop;
  shop.write("m/generation_config.json", R"({"eos_token_id": [257, 256]})");
  shop.write("d.jsonl", "{\"text\": \"hot butter\"}\n{\"text\": \"and a little salt on top\"}\n");
  shop.succeed({"prepare", "--data", "d.jsonl", "--merges", "m", "--out", "own"});
  const Shard shard(shop / "own/train_000000.bin");
  const Ids expected = Ids{pad, topping, pad} + bytes("a");
  for (int t = 0; t < 4; ++t) CHECK(shard[t] == expected[t]);
  shop.succeed(shop.tune("own", "tuned"));
  shop.refuse(shop.tune("own", "x") + Words{"--allow-special"},
              "give --allow-special to `prepare`");

  shop.write("bare.txt", file_bytes(shop / "m/merges.txt"));
  shop.succeed({"prepare", "--data", "d.jsonl", "--merges", "bare.txt", "--out", "bare"});
  shop.refuse(shop.tune("bare", "x"), "without the model's own end token or added tokens");
  shop.write("m/generation_config.json", R"({"eos_token_id": 256})");
  shop.refuse(shop.tune("bare", "x"), "without the model's own end token or added tokens");
}

TEST_CASE("tokenize --out replaces no file of another tokenizer, and keeps a model's tokens") {
  const Pretrained shop;
  const Words save = {"tokenize", "--model", "m", "--prompt", "", "--out"};
  for (const std::string name :
       {"vocab.json", "tokenizer_config.json", "added_tokens.json", "generation_config.json"}) {
    std::filesystem::create_directory(shop / ("has-" + name));
    const std::string theirs = shop.write(concat("has-", name, '/', name), "theirs");
    shop.refuse(save + Words{"has-" + name}, name);
    CHECK(file_bytes(theirs) == "theirs");
    CHECK_FALSE(path_exists(shop / concat("has-", name, "/merges.txt")));
  }
  shop.configure(R"("eos_token_id": 257)");
  shop.succeed(save + Words{"copy"});
  CHECK(shop.special("hot butter<|end|>", "copy") == Ids{topping, own_end});
  CHECK(load_bpe(shop / "copy")->end_of_text_id() == pad);

  std::filesystem::create_directory(shop / "bare");
  shop.write("bare/config.json", "{}");
  const std::string its_own = shop.write("bare/generation_config.json", "{}");
  shop.succeed(save + Words{"bare"});
  CHECK(file_bytes(its_own) == "{}");
}
#endif
