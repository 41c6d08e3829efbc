// An endless supply of little stories, one to a line, in a vocabulary of exactly 100 words
// (counting three punctuation marks, the line end and the unknown word):
//
//   Long ago in France, Anna sold the best cheese in Paris. She had a clever duck that quacked all
//   night. One day her duck was gone! So she sailed to Rome, the capital of Italy. ...
//
// They are synthetic, and that has a use: we know the dice that wrote them, so we know how well
// the best possible model would predict them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "01_embedding/tokenizer.hpp"

namespace pop {

constexpr int story_vocabulary_size = 100;

// A word tokenizer with the same ids for every seed. Its decode() gives the stories as text.
std::unique_ptr<Tokenizer> story_tokenizer();

// Whole stories, as many as it takes to reach `tokens` ids. A story has about 90 and ends with the
// end-of-text id.
std::vector<int> story_ids(uint64_t seed, int64_t tokens);

// The same ids cut into sentences. Each gets the end-of-text id in front, as its cue to begin, and
// keeps its final mark. The line ends between stories are dropped. `ids` must begin with a
// sentence, so hold sentences out for validation after cutting, or take them from another seed.
std::vector<std::vector<int>> story_sentences(const std::vector<int>& ids);

// The floor: the loss, in nats per token, of a reader who knows the generator and sees only the
// text. No model does better, except by luck on a short text. Every id but the first is predicted,
// and `ids` may start and end anywhere in a story.
//
// With a `context`, the text is seen as a model with that context sees it, in separate windows:
// ids[0, context) to predict ids[1, context], then ids[context, 2 context), and so on.
double story_floor(const std::vector<int>& ids, int64_t context = 0);

// The floor for a model that sees one sentence at a time, and predicts all of it but the cue.
double story_floor(const std::vector<std::vector<int>>& sentences);

// Words that belong together: France and Paris, duck and quacked. Any two pairs of one relation
// make an analogy.
struct Relation {
  std::vector<std::pair<std::string, std::string>> pairs;
};
std::vector<Relation> story_relations();

}  // namespace pop
