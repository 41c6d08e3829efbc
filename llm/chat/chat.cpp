#include "llm/chat/chat.hpp"

#include <algorithm>

#include "common/timing.hpp"

namespace pop {

Chat::Chat(Context& context, Model& model, const ChatTemplate& layout, ChatSettings settings)
    : tokenizer_(layout.tokenizer()),
      template_(layout),
      settings_(std::move(settings)),
      sampler_(context, model, tokenizer_),
      random_(Random(context.seed()).stream("sampling")) {
  if (!settings_.system.empty()) messages_.push_back({"system", settings_.system});
}

// Returns the ids of the messages, once they leave room for an answer. If they do not, the oldest
// turns go until the rest fills half the context. To drop just one would mean reading all the
// others again for every message, since each would have moved.
std::vector<int> Chat::fit(Messages& messages) const {
  const size_t context = settings_.context;
  const size_t for_answer = std::clamp<size_t>(context / 4, 1, settings_.generation.tokens);
  std::vector<int> ids = template_.encode({{messages}})[0];
  if (ids.size() + for_answer <= context) return ids;

  const size_t first = settings_.system.empty() ? 0 : 1;
  std::vector<Transcript> shorter;
  for (Messages rest = messages; rest.size() > first + 1;) {
    rest.erase(rest.begin() + first, rest.begin() + first + 2);
    shorter.push_back({rest});
  }
  const std::vector<std::vector<int>> their_ids = template_.encode(shorter);
  for (size_t i = 0; i < shorter.size() && ids.size() > context / 2; ++i) {
    ids = their_ids[i];
    messages = shorter[i].messages;
  }
  if (ids.size() < context) return ids;
  throw InputError("with its template", first > 0 ? " and the system prompt," : "",
                   " the message has ", with_commas(ids.size()), " tokens, and the context of ",
                   with_commas(context), " must hold an answer too. Shorten it");
}

Answer Chat::answer(const std::string& message,
                    const std::function<bool(const std::string&)>& out) {
  Messages messages = messages_;
  messages.push_back({"user", message});
  const std::vector<int> prompt = fit(messages);

  Answer answer;
  answer.prompt_tokens = static_cast<int64_t>(prompt.size());
  answer.dropped_turns = static_cast<int64_t>(messages_.size() + 1 - messages.size()) / 2;
  const Generation& generation = settings_.generation;
  const Sampling sampling = generation.greedy ? Sampling{0} : generation.sampling;
  const int64_t room = settings_.context - answer.prompt_tokens;
  const Stops stops = {std::min(generation.tokens, room), tokenizer_.stop_ids(), settings_.stop};
  const Random random = random_.stream(turns_++);
  Writer writer(tokenizer_, stops, prompt, tokenizer_.special_ids());

  const double start = seconds_now();
  // [region answer]
  const size_t most = prompt.size() - 1;  // the last token is read in any case, for its logits
  sampler_.start(prompt, std::min(shared_start(prompt, sampler_.text()), most));
  answer.cached_tokens = static_cast<int64_t>(sampler_.read());
  bool wanted = true;
  for (int64_t t = 0; wanted && !writer.done(); ++t) {
    penalise_repetition(sampler_.logits(), sampler_.text(), generation.repetition_penalty);
    const int id = sampler_.draw(sampling, random.stream(t));  // the first waits for the prefill
    if (t == 0) answer.prefill_seconds = seconds_now() - start;
    sampler_.add(id);
    wanted = out(writer.push(id));
  }
  // [endregion]
  answer.decode_seconds = seconds_now() - start - answer.prefill_seconds;
  out(writer.finish());

  static_cast<Written&>(answer) = writer.written();
  if (!writer.done()) answer.reason = "interrupted";
  if (answer.reason == "length" && room < generation.tokens) answer.reason = "context";
  messages.push_back({"assistant", answer.text});
  messages_ = std::move(messages);
  return answer;
}

}  // namespace pop
