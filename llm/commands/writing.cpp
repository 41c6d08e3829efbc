#include "llm/commands/writing.hpp"

#include <algorithm>
#include <utility>

#include "common/support/json.hpp"
#include "common/support/utf8.hpp"

namespace pop {

Writer::Writer(const Tokenizer& tokenizer, const Stops& stops, const std::vector<int>& prompt,
               std::vector<int> silent)
    : stops_(stops), silent_(std::move(silent)), stream_(tokenizer) {
  for (const int id : prompt) stream_.push(id);  // so that it knows whether a space comes first
}

bool Writer::done() const {
  return written_.reason != "length" || static_cast<int64_t>(written_.ids.size()) >= stops_.tokens;
}

std::string Writer::push(int id) {
  written_.ids.push_back(id);
  const bool ends = std::count(stops_.ids.begin(), stops_.ids.end(), id) > 0;
  if (ends) written_.reason = "eos";
  if (ends || std::count(silent_.begin(), silent_.end(), id) > 0) return "";
  return release(stream_.push(id));
}

std::string Writer::finish() {
  const std::string text = release(stream_.finish());
  written_.text += waiting_;
  return text + std::exchange(waiting_, "");
}

// A stop text may come in several tokens, so whatever could be the start of one has to wait.
std::string Writer::release(const std::string& piece) {
  if (written_.reason == "stop") return "";
  waiting_ += piece;
  size_t safe = waiting_.npos;
  for (const std::string& text : stops_.texts) safe = std::min(safe, waiting_.find(text));
  if (safe != waiting_.npos) {
    written_.reason = "stop";
    waiting_.resize(safe);
  } else {
    const auto begins_here = [&](const std::string& text) {
      return starts_with(text, std::string_view(waiting_).substr(safe));
    };
    for (safe = 0; safe < waiting_.size(); ++safe) {
      if (std::any_of(stops_.texts.begin(), stops_.texts.end(), begins_here)) break;
    }
  }
  std::string text = waiting_.substr(0, safe);
  waiting_.erase(0, safe);
  written_.text += text;
  return text;
}

// [region write]
Written write_text(Sampler& sampler, const Tokenizer& tokenizer, const Stops& stops,
                   const Sampling& sampling, Random random, const ShowText& out) {
  Writer writer(tokenizer, stops, sampler.text());
  for (int64_t t = 0; !writer.done(); ++t) {
    const int id = sampler.draw(sampling, random.stream(t));
    sampler.add(id);
    out(writer.push(id));
  }
  out(writer.finish());
  return writer.written();
}
// [endregion]

// [region batch]
std::vector<Written> write_texts(Sampler& sampler, const Tokenizer& tokenizer, const Stops& stops,
                                 const Sampling& sampling, const std::vector<Random>& randoms,
                                 const ShowText& out) {
  std::vector<Writer> writers(randoms.size(), Writer(tokenizer, stops, sampler.text()));
  std::vector<int> ids(writers.size());  // a text that has ended repeats its last, to keep in step
  for (int64_t t = 0; !std::all_of(writers.begin(), writers.end(), std::mem_fn(&Writer::done));
       ++t) {
    for (size_t i = 0; i < writers.size(); ++i) {
      if (writers[i].done()) continue;
      ids[i] = sampler.draw(sampling, randoms[i].stream(t), i);
      const std::string piece = writers[i].push(ids[i]);
      if (i == 0) out(piece);
    }
    for (size_t i = 0; i < writers.size(); ++i) sampler.add(ids[i], i);
  }
  // [endregion]

  out(writers[0].finish());
  std::vector<Written> all;
  for (Writer& writer : writers) {
    writer.finish();
    all.push_back(writer.written());
  }
  return all;
}

std::string sample_text(Context& context, Model& model, const Tokenizer& tokenizer,
                        const std::vector<int>& prompt, int64_t tokens, const Sampling& sampling) {
  Sampler sampler(context, model, tokenizer);
  sampler.start(prompt);
  const Random random = Random(context.seed()).stream("sampling").stream(0);
  const Stops stops = {tokens, tokenizer.stop_ids()};
  TextStream stream(tokenizer);
  std::string text;
  for (const int id : prompt) text += stream.push(id);
  write_text(sampler, tokenizer, stops, sampling, random,
             [&](const std::string& piece) { text += piece; });
  return text;
}

void expect_utf8(const std::string& text, const char* what) {
  if (const size_t valid = utf8::valid_prefix(text); valid < text.size()) {
    throw InputError(what, " is not UTF-8 at byte ", valid,
                     ": set the terminal to UTF-8, or convert the text with iconv");
  }
}

void note_unusual_tokens(Output& output, const Tokenizer& tokenizer, const std::string& prompt) {
  const std::vector<std::string> unknown = tokenizer.unknown_in(prompt);
  std::string names;
  for (size_t i = 0; i < unknown.size() && i < 20; ++i) names += " " + json_string(unknown[i]);
  if (unknown.size() > 20) names += concat(" and ", unknown.size() - 20, " more");
  const char* fate = tokenizer.unknown_id() < 0 ? "skips them:" : "reads them as unknown:";
  if (!unknown.empty()) output.note("The model never saw these, and ", fate, names);

  if (const std::string special = tokenizer.special_in(prompt); !special.empty()) {
    output.note(json_string(special),
                " in the prompt is text. --allow-special makes it the token.");
  }
}

}  // namespace pop
