// From ids back to text, for any tokenizer.
#include "01_embedding/tokenizer.hpp"

#include "01_embedding/embedding.hpp"
#include "common/error.hpp"
#include "common/support/utf8.hpp"

namespace pop {

std::string Tokenizer::decode(const std::vector<int>& ids) const {
  check_ids(view(ids), vocabulary_size());
  std::string text;
  for (size_t t = 0; t < ids.size(); ++t) {
    if (t > 0 && space_between(ids[t - 1], ids[t])) text += ' ';
    text += token(ids[t]);
  }
  return text;
}

void Tokenizer::allow_special() {
  throw InputError("a ", kind(), " tokenizer has no special tokens: leave --allow-special out");
}

std::string TextStream::push(int id) {
  if (previous_ >= 0 && tokenizer_.space_between(previous_, id)) waiting_ += ' ';
  waiting_ += tokenizer_.token(id);
  previous_ = id;

  std::string text;
  while (!waiting_.empty()) {
    const utf8::Character character = utf8::first(waiting_);
    if (character.status == utf8::Character::unfinished) break;
    utf8::append(text, character.code);
    waiting_.erase(0, character.bytes);
  }
  return text;
}

std::string TextStream::finish() {
  const std::string text = utf8::mended(waiting_);
  waiting_.clear();
  return text;
}

}  // namespace pop
