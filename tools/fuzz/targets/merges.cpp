#include "common/error.hpp"
#include "common/support/json.hpp"
#include "llm/checkpoint/huggingface/tokenizer.hpp"
#include "tools/fuzz/target.hpp"

namespace pop::fuzz {
namespace {

// In a tokenizer.json, this stands for the 256 bytes of the vocabulary, or nearly every change
// would fall among them.
constexpr std::string_view bytes_mark = "@bytes";

std::string with_bytes(std::string input) {
  static const std::string entries = [] {
    std::string text;
    int id = 0;
    for (const std::string& byte : byte_tokens())
      text += concat(json_string(spell(byte)), ':', id++, ',');
    return text;
  }();
  const size_t at = input.find(bytes_mark);
  return at == input.npos ? input : input.replace(at, bytes_mark.size(), entries);
}

void check_merges(const std::string& input) {
  const auto tokenizer = load_bpe(as_file(with_bytes(input)));

  // Every token, then the input itself, must come back from its ids.
  std::vector<std::string> texts = {input};
  for (int id = 256; id < tokenizer->vocabulary_size(); ++id) texts.push_back(tokenizer->token(id));
  for (const std::string& text : texts) {
    std::vector<int> ids;
    tokenizer->pairs().merge_piece(ids, text);
    std::string decoded;
    for (const int id : ids) decoded += tokenizer->token(id);
    std::string known;
    for (const char byte : text) known.append(tokenizer->pairs().has(byte) ? 1 : 0, byte);
    expect(decoded == known, "the ids do not spell the text");
  }

  // Whatever tokens were added, every id must be in the vocabulary: token() throws if not.
#ifdef POP_HAS_PCRE2
  tokenizer->allow_special();
  for (const int id : tokenizer->encode(input)) tokenizer->token(id);
#endif
}

}  // namespace

Target merges() {
  return {
      "merges",
      {"#version: 0.2\np o\npo p\n\u0120 c\no r\n\u0120c or\n# #\n", "a a\r\naa aa\r\naa a",
       R"({"pre_tokenizer":{"type":"ByteLevel","add_prefix_space":false},)"
       R"("added_tokens":[{"id":258,"content":"<|endoftext|>","special":true}],)"
       R"("model":{"type":"BPE","vocab":{@bytes"po":256,"pop":257},"merges":["p o",["po","p"]]}})",
       R"({"pre_tokenizer":{},"post_processor":{"type":"TemplateProcessing","single":[)"
       R"({"SpecialToken":{"id":"s"}},{"Sequence":{}}],"special_tokens":{"s":{"ids":[256]}}},)"
       R"("added_tokens":[{"id":256,"content":"<|endoftext|>"},{"id":257,"content":" a",)"
       R"("lstrip":true,"rstrip":true,"single_word":true}],"model":{"vocab":{@bytes"<|endoftext|>":256}}})"},
      check_merges};
}

}  // namespace pop::fuzz
