// Questions to the map of words, and its picture.
#pragma once

#include "01_embedding/skip_gram/word_map.hpp"
#include "01_embedding/tokenizer.hpp"
#include "common/support/cli/lesson.hpp"

namespace pop::embedding {

using Question = std::vector<int>;  // one id, for its neighbours; or a, b, c for a : b :: c : ?

// Reads "duck", "france : paris :: italy : ?" or "paris - france + italy".
Question parse_question(const std::string& text, const Tokenizer& tokenizer);

void answer(Lesson& lesson, const WordMap& map, const Tokenizer& tokenizer,
            const std::vector<Question>& questions);

// Asks all the story's analogies, and says how often the right answer ranks first.
void score_story_analogies(Lesson& lesson, const WordMap& map, const Tokenizer& tokenizer,
                           bool must_pass);

void draw_story_map(Lesson& lesson, const WordMap& map, const Tokenizer& tokenizer);
void draw_map(Lesson& lesson, const WordMap& map, const Tokenizer& tokenizer,
              const std::vector<Question>& questions);

}  // namespace pop::embedding
