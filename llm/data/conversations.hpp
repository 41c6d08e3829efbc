// Data for instruction tuning: each row is a conversation, or one question with its answer.
#pragma once

#include "llm/data/corpus.hpp"

namespace pop {

struct Conversation {
  struct Turn {
    std::string role;  // "system", "user" or "assistant"
    std::string content;
    bool learned = false;  // an answer that counts in the loss
  };
  std::vector<Turn> turns;
  std::string place;  // for messages: "a.jsonl, line 3"
};

// Judged by the first row of the first file. In a pipe, that row must be JSON.
bool holds_conversations(Corpus& corpus);

// Throws InputError, with the file and the line, for a row that is no conversation.
std::vector<Conversation> read_conversations(Corpus& corpus, Split split);

}  // namespace pop
