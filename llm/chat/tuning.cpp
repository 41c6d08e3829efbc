#include "llm/chat/tuning.hpp"

#include <algorithm>
#include <numeric>

#include "03_training_loop/loss.hpp"
#include "common/random.hpp"
#include "llm/chat/template.hpp"
#include "llm/data/conversations.hpp"

namespace pop {
namespace {

using Ids = std::vector<int>;
using Conversations = std::vector<Conversation>;

constexpr size_t most_held_out = 1000, questions_to_show = 3, conversations_at_once = 4096;

// A conversation's ids, and for each the token that follows it if that is part of an answer.
struct Sequence {
  Ids ids, targets;
};

// With random numbers, each pass over the sequences takes them in an order of its own.
class Sequences : public BatchSource {
 public:
  Sequences(std::vector<Sequence> all, int64_t length, std::optional<Random> random)
      : all_(std::move(all)), length_(length), random_(random), order_(all_.size()) {}
  int64_t length() const override { return length_; }
  int64_t sequences() const override { return static_cast<int64_t>(all_.size()); }
  void read(int* ids, int* targets, int64_t index) const override {
    if (index / sequences() != pass_) shuffle(index / sequences());
    const Sequence& sequence = all_[order_[index % sequences()]];
    std::fill(std::copy(sequence.ids.begin(), sequence.ids.end(), ids), ids + length_, 0);
    std::fill(std::copy(sequence.targets.begin(), sequence.targets.end(), targets),
              targets + length_, masked);
  }

 private:
  void shuffle(int64_t pass) const {
    pass_ = pass;
    std::iota(order_.begin(), order_.end(), 0);
    for (int64_t i = 1; random_ && i < sequences(); ++i) {
      std::swap(order_[i], order_[random_->stream(pass).below(i, i + 1)]);
    }
  }

  std::vector<Sequence> all_;
  int64_t length_;
  std::optional<Random> random_;
  mutable std::vector<int64_t> order_;
  mutable int64_t pass_ = -1;
};

// For a model that was never tuned. It uses no token that the model has not seen.
std::unique_ptr<Tokenizer> with_plain_template(const BpeTokenizer& tokenizer) {
  TokenizerFiles files = tokenizer.files();
  std::string& text = files.chat_template;
  for (const int id : files.opening) text += tokenizer.token(id);
  text += concat("{% for message in messages %}{{ message.role | capitalize }}:\n",
                 "{{ message.content }}{{ ", json_string(tokenizer.token(files.end_of_text)),
                 " if message.role == 'assistant' else '\\n\\n' }}{% endfor %}",
                 "{% if add_generation_prompt %}Assistant:\n{% endif %}");
  files.passed_on["chat_template.jinja"] = text;
  auto copy = std::make_unique<BpeTokenizer>(std::move(files));
  if (tokenizer.allows_special()) copy->allow_special();
  return copy;
}

// Conversations that had something wrong with them, to be told in one line.
struct Tally {
  void add(const Conversation& conversation) {
    if (count++ == 0) first = conversation.place;
  }
  void report(Output& output, const char* key, const std::string& what) const {
    output.record(key, count);
    if (count > 0) output.note(what, ": ", with_commas(count), ". The first is ", first, ".");
  }

  int64_t count = 0;
  std::string first;
};

class Encoder {
 public:
  Encoder(const Tokenizer& tokenizer, int64_t longest)
      : template_(tokenizer, "the model"), stops_(tokenizer.stop_ids()), longest_(longest) {}

  std::vector<Sequence> encode(const Conversations& all) {
    sequences_.clear();
    questions.clear();
    for (size_t first = 0; first < all.size(); first += conversations_at_once) {
      add(&all[first], std::min(conversations_at_once, all.size() - first));
    }
    return std::move(sequences_);
  }

  void report(Output& output) const {
    const std::string context = concat("Conversations longer than the --context of ", longest_);
    unanswered_.report(output, "without_answer",
                       "Conversations left out for want of a question or an answer");
    cut_.report(output, "cut_short", context + ", which lose their end");
    too_long_.report(output, "too_long", context + " before any answer, and left out");
    if (special_.empty()) return;
    output.note(special_, " is text. --allow-special makes it the token.");
  }

  std::vector<Dataset::Question> questions;  // the first few of those that were last encoded

 private:
  // Each answer takes two transcripts: what the model is given, and the same with the answer.
  static std::vector<Transcript> transcripts_of(const Conversation* first, size_t count) {
    std::vector<Transcript> transcripts;
    for (const Conversation* each = first; each != first + count; ++each) {
      Messages messages;
      for (const Conversation::Turn& turn : each->turns) {
        if (turn.learned) transcripts.push_back({messages, /*opens_answer=*/true});
        messages.push_back({turn.role, turn.content});
        if (turn.learned) transcripts.push_back({messages, /*opens_answer=*/false});
      }
    }
    return transcripts;
  }

  // If the template refuses one of them, halving finds which.
  void add(const Conversation* first, size_t count) {
    std::vector<Ids> encoded;
    try {
      encoded = template_.encode(transcripts_of(first, count));
    } catch (const InputError& error) {
      if (count == 1) throw InputError(first->place, ": ", error.what());
      add(first, count / 2);
      return add(first + count / 2, count - count / 2);
    }
    const Ids* next = encoded.data();
    for (const Conversation* each = first; each != first + count; ++each) add(*each, next);
  }

  // Some templates rewrite the earlier turns when another follows. Then a new sequence begins.
  void add(const Conversation& conversation, const Ids*& next) {
    std::vector<Sequence> parts;
    for (size_t turn = 0; turn < conversation.turns.size(); ++turn) {
      note_special(conversation, conversation.turns[turn].content);
      if (!conversation.turns[turn].learned) continue;
      const Ids &prompt = *next++, &answered = *next++;
      if (parts.empty()) offer_question(conversation.turns[turn - 1].content, prompt);
      if (parts.empty() || shared_start(parts.back().ids, answered) < parts.back().ids.size()) {
        parts.emplace_back();
      }
      extend(parts.back(), prompt, answered, conversation.place);
    }
    keep(std::move(parts), conversation);
  }

  // [region mask]
  // The answer begins where the two transcripts part, and ends with its end token: the model must
  // learn to stop. Whatever the template writes after that is not the model's to say.
  void extend(Sequence& sequence, const Ids& prompt, const Ids& answered,
              const std::string& place) const {
    const size_t begin = std::max<size_t>(shared_start(prompt, answered), 1);
    const auto stop = std::find_first_of(answered.rbegin(), answered.rend() - begin, stops_.begin(),
                                         stops_.end());
    const size_t end = stop.base() - answered.begin();
    expect_an_answer(prompt, begin, end, place);

    sequence.ids.assign(answered.begin(), answered.begin() + end);
    sequence.targets.resize(end - 1, masked);
    for (size_t t = begin; t < end; ++t) sequence.targets[t - 1] = answered[t];
  }
  // [endregion]

  // The prompt's last tokens may merge with the answer's first, or open a thought that it lacks.
  static void expect_an_answer(const Ids& prompt, size_t begin, size_t end,
                               const std::string& place) {
    constexpr size_t most_changed = 8;
    if (begin + most_changed < prompt.size()) {
      throw InputError(place, ": the chat template changes the question once it has an answer, ",
                       "so the two cannot be told apart");
    }
    if (end > begin) return;
    throw InputError(place, ": the chat template puts none of the model's end tokens after an ",
                     "answer, so the model would never learn to stop. Add its token to ",
                     "\"eos_token_id\" in generation_config.json");
  }

  // A sequence needs no token after its last target.
  void keep(std::vector<Sequence> parts, const Conversation& conversation) {
    if (parts.empty()) return unanswered_.add(conversation);
    bool cut = false, kept = false;
    for (auto& [ids, targets] : parts) {
      cut = cut || targets.size() > longest_;
      targets.resize(std::min(targets.size(), longest_));
      while (!targets.empty() && targets.back() == masked) targets.pop_back();
      ids.resize(targets.size());
      if (ids.empty()) continue;
      sequences_.push_back({std::move(ids), std::move(targets)});
      kept = true;
    }
    if (cut) (kept ? cut_ : too_long_).add(conversation);
  }

  void offer_question(const std::string& text, const Ids& prompt) {
    if (questions.size() == questions_to_show || prompt.size() > longest_) return;
    questions.push_back({text, prompt});
  }

  void note_special(const Conversation& conversation, const std::string& content) {
    if (!special_.empty()) return;
    const std::string token = template_.tokenizer().special_in(content);
    if (!token.empty()) special_ = concat(token, " in ", conversation.place, ",");
  }

  const ChatTemplate template_;
  const Ids stops_;
  const size_t longest_;
  std::vector<Sequence> sequences_;
  Tally unanswered_, cut_, too_long_;
  std::string special_;
};

struct Chosen {
  Conversations training, validation;
};

Chosen hold_out_conversations(Corpus& corpus) {
  Chosen chosen = {read_conversations(corpus, Split::train),
                   read_conversations(corpus, Split::val)};
  if (corpus.has(Split::val)) return chosen;
  Conversations& all = chosen.training;
  if (all.size() < 2) {
    throw InputError(corpus.name(), " needs at least two conversations, since one is held out");
  }
  const size_t cut = all.size() - std::clamp<size_t>(all.size() / 10, 1, most_held_out);
  chosen.validation.assign(all.begin() + static_cast<int64_t>(cut), all.end());
  all.resize(cut);
  return chosen;
}

Conversations conversations_to_score(Corpus& corpus, const std::string& split) {
  if (split == "val") return hold_out_conversations(corpus).validation;
  if (split == "train") return hold_out_conversations(corpus).training;
  Conversations all;
  for (const Split each : all_splits) {
    if (split == "test" && each != Split::test) continue;
    for (Conversation& one : read_conversations(corpus, each)) all.push_back(std::move(one));
  }
  return all;
}

// Of the words and not the ids, since some templates write today's date.
uint64_t fingerprint_of(const Conversations& all, uint64_t hash) {
  for (const Conversation& conversation : all) {
    std::string text = concat(hash);
    for (const auto& [role, content, learned] : conversation.turns) {
      text += concat(role, learned ? '+' : '-', content.size(), ' ', content);
    }
    hash = fingerprint(text);
  }
  return hash;
}

void expect_some(const std::vector<Sequence>& sequences, const std::string& what) {
  if (!sequences.empty()) return;
  throw InputError(what, " has no answer, or none within the --context");
}

}  // namespace

Dataset conversation_dataset(Corpus& corpus, const Tokenizer& tokenizer,
                             const DataRequest& request) {
  const auto* pairs = dynamic_cast<const BpeTokenizer*>(&tokenizer);
  if (!pairs) {
    throw InputError(corpus.name(), " holds conversations, which need a model with byte-pair ",
                     "tokens, such as --model smollm2");
  }
  Dataset dataset;
  if (pairs->files().chat_template.empty()) {
    corpus.output().note("The model has no chat template, so it gets a plain one.");
    dataset.tokenizer = with_plain_template(*pairs);
    pairs = static_cast<const BpeTokenizer*>(dataset.tokenizer.get());
  }
  if (!request.hold_out) {
    dataset.split =
        split_to_score(request, corpus.name(), corpus.has(Split::val), corpus.has(Split::test));
  }
  const Chosen chosen = request.hold_out
                            ? hold_out_conversations(corpus)
                            : Chosen{{}, conversations_to_score(corpus, dataset.split)};
  dataset.fingerprint = fingerprint(pairs->files().chat_template);
  dataset.fingerprint = fingerprint_of(chosen.training, dataset.fingerprint);
  dataset.fingerprint = fingerprint_of(chosen.validation, dataset.fingerprint + 1);

  Encoder encoder(*pairs, request.length);
  std::vector<Sequence> training = encoder.encode(chosen.training);
  std::vector<Sequence> validation = encoder.encode(chosen.validation);
  encoder.report(corpus.output());
  if (request.hold_out) expect_some(training, corpus.name());
  expect_some(validation, concat(request.hold_out ? "the held-out part of " : "", corpus.name()));

  int64_t length = 0, tokens = 0, in_answers = 0;
  for (const std::vector<Sequence>* part : {&training, &validation}) {
    for (const auto& [ids, targets] : *part) {
      const auto size = static_cast<int64_t>(ids.size());
      length = std::max(length, size);
      tokens += size + 1;
      in_answers += size - std::count(targets.begin(), targets.end(), masked);
    }
  }
  const size_t held_out = chosen.validation.size();
  dataset.description =
      concat(corpus.name(), ": ", with_commas(chosen.training.size() + held_out), " conversations",
             request.hold_out ? concat(", ", with_commas(held_out), " of them held out") : "", "; ",
             with_commas(tokens), " tokens, ", with_commas(in_answers), " of them in answers");
  dataset.questions = encoder.questions;
  dataset.validation = std::make_unique<Sequences>(std::move(validation), length, std::nullopt);
  if (!request.hold_out) return dataset;
  dataset.training = std::make_unique<Sequences>(std::move(training), length,
                                                 Random(request.seed).stream("batches"));
  return dataset;
}

}  // namespace pop
