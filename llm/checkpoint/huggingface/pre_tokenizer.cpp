#include "llm/checkpoint/huggingface/pre_tokenizer.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <nlohmann/json.hpp>

#ifdef POP_HAS_UTF8PROC
#include <utf8proc.h>
#endif

#include "common/error.hpp"
#include "common/support/text.hpp"
#include "common/support/utf8.hpp"

namespace pop {
namespace {

#ifdef POP_HAS_UTF8PROC
std::string in_nfc(std::string_view valid_text) {
  utf8proc_uint8_t* bytes = nullptr;
  const auto count =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(valid_text.data()),
                   static_cast<utf8proc_ssize_t>(valid_text.size()), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(bytes, std::free);
  if (count < 0) throw std::runtime_error(utf8proc_errmsg(count));
  return {bytes, bytes + count};
}
#else
std::string in_nfc(std::string_view) {
  throw std::runtime_error(
      "this tokenizer needs utf8proc. Install it (apt install libutf8proc-dev) and build again");
}
#endif

[[noreturn]] void unsupported(const JsonField& setting, const std::string& ours) {
  throw InputError(setting.origin(), " is ", excerpt(dumped(setting.value())),
                   ", which is not supported. It should be ", ours);
}

// Hugging Face's patterns are written for another library, Oniguruma. This spells out the classes
// of characters on which the two differ, and refuses whatever else they would not read alike.
std::shared_ptr<const Pattern> pattern_from(const JsonField& setting) {
  const auto refuse = [&](std::string_view what) {
    throw InputError(setting.origin(), " has ", excerpt(what), ", which is not supported");
  };
  const CharacterClasses classes = character_classes();
  const std::pair<std::string_view, std::string> spelled_out[] = {{"\\p{L}", classes.letter},
                                                                  {"\\p{N}", classes.number},
                                                                  {"\\s", classes.space},
                                                                  {"\\d", "\\p{Nd}"}};
  const std::string theirs = setting.text();
  std::string ours;
  bool in_brackets = false;
  for (std::string_view rest = theirs; !rest.empty();) {
    const auto comes = [&](std::string_view text) { return starts_with(rest, text); };
    std::string_view item = rest.substr(0, comes("\\") || comes("[^") ? 2 : 1);
    if (comes("\\p{") || (comes("{") && !in_brackets)) item = rest.substr(0, rest.find('}') + 1);
    if (item.empty()) refuse(rest);
    rest.remove_prefix(item.size());

    const auto known = std::find_if(std::begin(spelled_out), std::end(spelled_out),
                                    [&](const auto& each) { return each.first == item; });
    if (known != std::end(spelled_out)) {
      ours += in_brackets ? known->second : concat('[', known->second, ']');
      continue;
    }
    if (item == "\\S" && !in_brackets) {
      ours += concat("[^", classes.space, ']');
      continue;
    }

    const bool is_escape = item.size() == 2 && item[0] == '\\' && std::isalnum(item[1] & 0xff);
    if (is_escape && !contains("rntf", item.substr(1))) refuse(item);
    if (in_brackets ? item[0] == '[' || (item == "&" && comes("&"))
                    : item == "^" || item == "$" || (item[0] == '{' && comes("+"))) {
      refuse(concat(item, rest.substr(0, 1)));
    }
    const bool plain_group =
        !comes("?") || comes("?:") || comes("?i:") || comes("?=") || comes("?!");
    if (item == "(" && !in_brackets && !plain_group) refuse(concat(item, rest.substr(0, 2)));
    if (item[0] == '[' || item == "]") in_brackets = item[0] == '[';
    ours += item;
  }

  const std::shared_ptr<const Pattern> pattern = compiled(ours);
  if (!pattern) setting.refuse("a regular expression that matches at least one character");
  return pattern;
}

}  // namespace

void require_setting(const JsonField& setting, const Json& ours) {
  if (setting && setting.value() != ours) unsupported(setting, dumped(ours));
}

PreTokenizer::PreTokenizer(const JsonField& whole) : patterns_() {
  read_normalizer(whole["normalizer"]);
  bool in_bytes = false;
  read_step(whole["pre_tokenizer"], in_bytes);
  if (!in_bytes) unsupported(whole["pre_tokenizer"], "a Sequence that ends in ByteLevel");
  if (patterns_.empty()) patterns_ = {compiled("(?s).+")};
}

PreTokenizer PreTokenizer::of_qwen() {
  const Json pattern = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N})"
                       R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
  PreTokenizer qwen;
  qwen.nfc_ = true;
  qwen.patterns_ = {pattern_from({pattern, "Qwen's pattern"})};
  return qwen;
}

void PreTokenizer::read_normalizer(const JsonField& step) {
  if (!step) return;
  if (step["type"].value() == "Sequence") {
    for (const JsonField& inner : step["normalizers"].items()) read_normalizer(inner);
  } else if (step["type"].value() == "NFC") {
    nfc_ = true;
  } else {
    unsupported(step["type"], "\"NFC\"");
  }
}

// ByteLevel spells a text's bytes as GPT-2 does. A pattern after it would see those spellings.
void PreTokenizer::read_step(const JsonField& step, bool& in_bytes) {
  const std::string type = step["type"] ? step["type"].text() : "ByteLevel";
  if (in_bytes) throw InputError(step.origin(), " comes after ByteLevel, which is not supported");
  if (type == "Sequence") {
    for (const JsonField& inner : step["pretokenizers"].items()) read_step(inner, in_bytes);
  } else if (type == "ByteLevel") {
    require_setting(step["add_prefix_space"], false);
    if (step["use_regex"].flag(true)) patterns_.push_back(nullptr);
    in_bytes = true;
  } else if (type == "Digits") {
    const char* repeat = step["individual_digits"].flag() ? "" : "+";
    patterns_.push_back(compiled(concat('[', character_classes().number, ']', repeat)));
  } else if (type == "Split") {
    require_setting(step["behavior"], "Isolated");
    require_setting(step["invert"], false);
    if (!step["pattern"]["Regex"]) unsupported(step["pattern"], "a Regex");
    patterns_.push_back(pattern_from(step["pattern"]["Regex"]));
  } else {
    unsupported(step["type"], "ByteLevel, Digits, Split or a Sequence of them");
  }
}

std::string PreTokenizer::normalized(std::string_view text) const {
  if (!nfc_) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const size_t valid = utf8::valid_prefix(text);
    result += valid > 0 ? in_nfc(text.substr(0, valid)) : std::string(1, text[0]);
    text.remove_prefix(std::max<size_t>(valid, 1));
  }
  return result;
}

void PreTokenizer::each_part(std::string_view text, const Visit& visit, size_t step) const {
  if (step + 1 == patterns_.size()) return visit(text, patterns_[step].get());
  Pieces parts(text, patterns_[step].get());
  for (auto part = parts.next(); !part.empty(); part = parts.next())
    each_part(part, visit, step + 1);
}

std::vector<size_t> PreTokenizer::piece_ends(std::string_view text) const {
  std::vector<size_t> ends;
  size_t end = 0;
  each_part(text, [&](std::string_view part, const Pattern* last) {
    Pieces pieces(part, last);
    for (auto piece = pieces.next(); !piece.empty(); piece = pieces.next()) {
      ends.push_back(end += piece.size());
    }
  });
  return ends;
}

}  // namespace pop
