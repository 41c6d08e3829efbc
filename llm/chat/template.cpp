#include "llm/chat/template.hpp"

#include <template_py.h>

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>

#include "common/error.hpp"
#include "common/support/text.hpp"

namespace pop {
namespace {

// Once a conversation is one text, nobody can tell who wrote which part of it. So the special
// tokens of a message are taken out first, and a number between two marks stands in for each.
class Hidden {
 public:
  explicit Hidden(const AddedTokens& added) : added_(added) {}

  std::string hide(std::string_view message) {
    std::string text;
    for (const auto& [part, token] : added_.split(message, /*allow_special=*/true)) {
      text += token && token->special ? stand_in(part) : without_marks(part);
    }
    return text;
  }

  std::string restore(std::string_view text) const {
    std::string whole;
    for (size_t start; (start = text.find(mark)) != text.npos;) {
      whole += text.substr(0, start);
      text.remove_prefix(start);
      const auto known = std::find_if(hidden_.begin(), hidden_.end(), [&](const auto& each) {
        return starts_with(text, each.second);
      });
      whole += known == hidden_.end() ? mark : known->first;
      text.remove_prefix(known == hidden_.end() ? mark.size() : known->second.size());
    }
    return whole += text;
  }

 private:
  static constexpr std::string_view mark = "\ufdd0";  // Unicode leaves it to programs

  std::string stand_in(std::string_view text) {
    return hidden_.emplace(text, concat(mark, hidden_.size(), mark)).first->second;
  }

  std::string without_marks(std::string_view text) {
    std::string plain;
    for (size_t start; (start = text.find(mark)) != text.npos;) {
      plain += concat(text.substr(0, start), stand_in(mark));
      text.remove_prefix(start + mark.size());
    }
    return plain += text;
  }

  const AddedTokens& added_;
  std::map<std::string, std::string> hidden_;  // each text, and what stands in for it
};

}  // namespace

ChatTemplate::ChatTemplate(const Tokenizer& tokenizer, const std::string& folder)
    : tokenizer_(dynamic_cast<const BpeTokenizer*>(&tokenizer)),
      name_("the chat template of " + folder) {
  if (!tokenizer_ || tokenizer_->files().chat_template.empty()) {
    throw InputError(folder, " has no chat template, so it was not tuned for conversations. ",
                     "`sample` lets it continue a text");
  }
  python_ = python_command(template_py, "jinja2", name_, "3.1.6");  // older sandboxes leak
}

// [region encode]
std::vector<std::vector<int>> ChatTemplate::encode(
    const std::vector<Transcript>& transcripts) const {
  Hidden hidden(tokenizer_->added());
  std::vector<Transcript> safe = transcripts;
  for (Transcript& transcript : safe) {
    for (Message& message : transcript.messages) {
      message.role = hidden.hide(message.role);
      if (!tokenizer_->allows_special()) message.content = hidden.hide(message.content);
    }
  }

  std::vector<std::vector<int>> all;
  for (const std::string& text : render(safe)) {
    std::vector<int>& ids = all.emplace_back();
    for (const auto& [part, token] : tokenizer_->added().split(text, /*allow_special=*/true)) {
      const std::vector<int> more = token ? std::vector{tokenizer_->id_of(*token)}
                                          : tokenizer_->encode_rest(hidden.restore(part), false);
      ids.insert(ids.end(), more.begin(), more.end());
    }
    if (ids.empty()) throw InputError(name_, " gives no text");
  }
  return all;
}
// [endregion]

std::vector<std::string> ChatTemplate::render(const std::vector<Transcript>& transcripts) const {
  Command script{python_};
  size_t sent = 0;
  script.input = [&]() -> std::string {
    if (sent++ == 0) {
      const TokenizerFiles& files = tokenizer_->files();
      return dumped({{"template", files.chat_template}, {"variables", files.roles}}) + "\n";
    }
    if (sent > transcripts.size() + 1) return "";
    const Transcript& transcript = transcripts[sent - 2];
    Json messages = Json::array();
    for (const Message& message : transcript.messages) {
      messages.push_back(Json::array({message.role, message.content}));
    }
    return dumped(Json::array({messages, transcript.opens_answer})) + "\n";
  };
  std::string lines;
  script.output = [&](std::string_view piece) { lines += piece; };

  const Exit exit = run_process(script);
  if (exit.signal == SIGINT) std::raise(SIGINT);
  if (exit.signal == SIGPROF) throw InputError(name_, " takes too long, and was stopped");
  if (exit.status != 0) {
    const Words errors = split(exit.err, '\n');
    const std::string last = errors.empty() ? concat("status ", exit.status) : errors.back();
    throw InputError(name_, " failed: ", last.substr(0, 300));
  }
  std::vector<std::string> texts;
  for (const std::string& line : split(lines, '\n'))
    texts.push_back(parse_json(line, name_).text());
  return texts;
}

size_t shared_start(const std::vector<int>& a, const std::vector<int>& b) {
  return std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
}

}  // namespace pop
