#include "llm/data/conversations.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "01_embedding/tokenizers/words.hpp"
#include "common/context.hpp"
#include "common/error.hpp"
#include "llm/data/data_file.hpp"

namespace pop {
namespace {

// The names that data sets give to each part of a row.
const Columns lists = {"messages", "conversations", "conversation"};
const Columns questions = {"instruction", "prompt", "question", "input"};
const Columns inputs = {"input", "context"};
const Columns answers = {"output", "response", "completion", "answer"};
const Columns systems = {"system", "system_prompt"};

// A member of an object, by any of its names, in any case. One that is null counts as absent.
struct Cell {
  Cell(const Json& object, const Columns& names) : name(names[0]) {
    if (!object.is_object()) return;
    for (const std::string& wanted : names) {
      for (auto member = object.begin(); member != object.end() && !value; ++member) {
        if (lower_case(member.key()) != lower_case(wanted)) continue;
        named = true;
        if (!member->is_null()) name = member.key(), value = &*member;
      }
    }
  }
  bool is_list() const { return value && value->is_array(); }

  std::string name;
  const Json* value = nullptr;
  bool named = false;  // even if it is null
};

bool is_blank(const std::string& text) { return text.find_first_not_of(" \t\n") == text.npos; }

class RowReader {
 public:
  explicit RowReader(const std::string& place) { conversation_.place = place; }

  Conversation read(const Json& row, const std::string& key) {
    const Cell list(row, key.empty() ? lists : Columns{key});
    const Cell question(row, questions), answer(row, answers);
    if (list.value) {
      add_messages(list, true);
    } else if (!key.empty() || (!question.named && !answer.named)) {
      refuse(" has no \"", list.name, key.empty() ? "\", and no \"instruction\" and \"output" : "",
             "\"");
    } else if (!question.named || !answer.named) {
      refuse(" has no \"", question.named ? answer.name : question.name, '"');
    } else {
      add_history({row, {"history"}});
      add_pair(question, {row, inputs}, answer);
    }
    std::vector<Conversation::Turn>& turns = conversation_.turns;
    const std::string system = text_of({row, systems});
    if (!is_blank(system) && (turns.empty() || turns[0].role != "system")) {
      turns.insert(turns.begin(), {"system", system});
    }
    return std::move(conversation_);
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... why) const {
    throw InputError(conversation_.place, why...);
  }

  // A text; a number, such as the answer 42; or a list of parts, each of them a text.
  std::string text_of(const Cell& cell) const {
    if (!cell.value) return "";
    if (cell.value->is_string()) return tidied(cell.value->get<std::string>());
    if (cell.value->is_number()) return cell.value->dump();
    if (!cell.is_list()) {
      refuse(": \"", cell.name, "\" should be text, and is of type ", cell.value->type_name());
    }
    std::string text;
    for (const Json& part : *cell.value) {
      const Cell words(part, {"text"});
      if (!words.value)
        refuse(": \"", cell.name, "\" should be text, and is a list of other things");
      text += text_of(words);
    }
    return text;
  }

  std::string role_of(const Json& message) const {
    std::string role = lower_case(text_of({message, {"role", "from"}}));
    role.erase(std::remove(role.begin(), role.end(), ' '), role.end());
    if (role == "system" || role == "developer") return "system";
    if (role == "user" || role == "human") return "user";
    if (role == "assistant" || role == "gpt" || role == "model") return "assistant";
    if (role.empty()) refuse(" has a message without a \"role\"");
    refuse(" has the role \"", excerpt(role), "\", and not system, user or assistant");
  }

  void add_messages(const Cell& list, bool learned) {
    if (!list.is_list()) {
      refuse(": \"", list.name, "\" should be a list of messages, and is of type ",
             list.value->type_name());
    }
    for (const Json& message : *list.value) {
      const std::string role = role_of(message);
      const Cell content(message, {"content", "value"}), weight(message, {"weight"});
      const Cell calls(message, {"tool_calls", "function_call"});
      if (calls.value && !calls.value->empty()) refuse(" calls a tool, which tuning cannot teach");
      if (!content.named) refuse(" has a message without a \"content\"");
      const bool counts = learned && !(weight.value && *weight.value == 0);
      add(role, text_of(content), counts);
    }
  }

  // Earlier turns, as [["a question", "its answer"], ...].
  void add_history(const Cell& history) {
    if (!history.value || history.value->empty()) return;
    for (const Json& pair : *history.value) {
      if (!pair.is_array() || pair.size() != 2 || !pair[0].is_string() || !pair[1].is_string()) {
        refuse(": \"history\" should be a list of pairs, each a question and its answer");
      }
      add("user", tidied(pair[0].get<std::string>()), false);
      add("assistant", tidied(pair[1].get<std::string>()), true);
    }
  }

  // Alpaca's input is what the instruction is about, and follows it after an empty line.
  // Without an instruction, the input is the question.
  void add_pair(const Cell& question, const Cell& input, const Cell& answer) {
    if (question.is_list()) {
      add_messages(question, false);
    } else {
      const std::string first = text_of(question);
      const std::string second = input.value == question.value ? "" : text_of(input);
      const std::string both = concat(first, "\n\n", second);
      add("user", is_blank(second) ? first : is_blank(first) ? second : both, false);
    }
    answer.is_list() ? add_messages(answer, true) : add("assistant", text_of(answer), true);
  }

  // An answer that is blank, or that answers nothing, is not one to learn.
  void add(const std::string& role, const std::string& content, bool learned) {
    asked_ = asked_ || (role == "user" && !is_blank(content));
    learned = learned && role == "assistant" && asked_ && !is_blank(content);
    conversation_.turns.push_back({role, content, learned});
  }

  Conversation conversation_;
  bool asked_ = false;
};

// Rows with a column "text" are documents, unless they have a whole conversation beside it.
bool is_conversation(const Json& row, const std::string& key) {
  if (!key.empty()) return Cell(row, {key}).is_list();
  if (Cell(row, lists).named) return true;
  if (Cell(row, questions).named && Cell(row, answers).named) return true;
  return Cell(row, {questions[0]}).named && !Cell(row, {"text"}).named;
}

Columns wanted_columns(const std::string& key) {
  Columns wanted = {key.empty() ? "text" : key, "history"};
  for (const Columns* names : {&lists, &questions, &inputs, &answers, &systems}) {
    wanted.insert(wanted.end(), names->begin(), names->end());
  }
  return wanted;
}

}  // namespace

bool holds_conversations(Corpus& corpus) {
  if (corpus.is_story() || corpus.options().version == 1) return false;
  const std::string path = corpus.files().all().at(0), &key = corpus.options().key;
  const std::shared_ptr<DataFile> file = corpus.open(path);
  if (!file->has_rows()) return false;
  if (is_pipe(path)) return is_conversation(file->first_row(), key);

  struct FirstRow {
    bool is_conversation;
  };
  try {
    file->read_rows(wanted_columns(key), [&](const Json& row, const std::string&) {
      throw FirstRow{is_conversation(row, key)};  // which ends the reading
    });
  } catch (const FirstRow& first) {
    return first.is_conversation;
  }
  return false;
}

std::vector<Conversation> read_conversations(Corpus& corpus, Split split) {
  const DataOptions& options = corpus.options();
  const int64_t room = Context().free_bytes() / 24;  // ids, targets and copies take the rest
  int64_t bytes = 0;
  std::vector<Conversation> all;
  for (const std::string& path : corpus.files()[split]) {
    const std::shared_ptr<DataFile> file = corpus.open(path);
    if (!file->has_rows()) {
      throw InputError(path, " is prose, and the files beside it are conversations: move it away");
    }
    file->read_rows(wanted_columns(options.key), [&](const Json& row, const std::string& place) {
      all.push_back(RowReader(place).read(row, options.key));
      for (const Conversation::Turn& turn : all.back().turns)
        bytes += static_cast<int64_t>(turn.content.size());
      if (bytes <= room) return;
      throw InputError(place, " is past the ", in_bytes(room),
                       " of conversations that the free memory can hold. Take a part of them");
    });
  }
  return all;
}

}  // namespace pop
