#include "03_training_loop/commands/choices.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "03_training_loop/commands/dataset.hpp"
#include "03_training_loop/data/data_file.hpp"

namespace pop {
namespace {

using nlohmann::json;

// Some copies of HellaSwag give the label as text, and a table's export may write 2 as 2.0.
int64_t read_label(const json& label, int64_t endings, const std::string& place) {
  const std::string written = label.is_string() ? label.get<std::string>() : label.dump();
  for (int64_t i = 0; i < endings; ++i) {
    if (written == concat(i) || written == concat(i, ".0")) return i;
  }
  throw InputError(place, ": \"label\" should be the number of the right ending, from 0 to ",
                   endings - 1);
}

Question read_question(const json& row, const std::string& place, const Tokenizer& tokenizer,
                       int64_t longest) {
  for (const char* key : {"ctx", "endings", "label"}) {
    if (!row.contains(key)) throw InputError(place, " lacks \"", key, '"');
  }
  const json& endings = row["endings"];
  const auto is_text = [](const json& value) { return value.is_string(); };
  if (!is_text(row["ctx"])) throw InputError(place, ": \"ctx\" should be text");
  if (!endings.is_array() || endings.size() < 2 ||
      !std::all_of(endings.begin(), endings.end(), is_text)) {
    throw InputError(place, " needs at least two endings, as a list of texts");
  }

  std::vector<int> context = tokenizer.encode(row["ctx"].get<std::string>());
  if (context.empty()) context.push_back(tokenizer.empty_prompt_id());
  Question question;
  for (const json& text : endings) {
    const std::vector<int> ending = tokenizer.encode_rest(" " + text.get<std::string>());
    const int64_t size = ending.size();
    if (size == 0 || size > longest) {
      throw InputError(place, " has an ending of ", size, " tokens, and each needs from 1 to ",
                       longest);
    }
    const int64_t given = std::min<int64_t>(context.size(), longest + 1 - size);
    Example example = {{context.end() - given, context.end()}, given};
    example.ids.insert(example.ids.end(), ending.begin(), ending.end());
    question.endings.push_back(std::move(example));
  }
  question.label = read_label(row["label"], question.endings.size(), place);
  return question;
}

bool is_lowest(const std::vector<double>& losses, int64_t index) {
  return std::min_element(losses.begin(), losses.end()) - losses.begin() == index;
}

}  // namespace

std::vector<Question> read_questions(const std::string& path, const Tokenizer& tokenizer,
                                     int64_t longest) {
  std::vector<Question> questions;
  DataFile(find_data(path), "json")
      .read_rows({"ctx", "endings", "label"}, [&](const json& row, const std::string& place) {
        questions.push_back(read_question(row, place, tokenizer, longest));
      });
  if (questions.empty()) throw InputError(path, " has no questions");

  double unknown = 0, all = 0;
  for (const Question& question : questions) {
    for (const Example& ending : question.endings) {
      unknown += std::count(ending.ids.begin(), ending.ids.end(), tokenizer.unknown_id());
      all += ending.ids.size();
    }
  }
  expect_mostly_known(unknown / all, path);
  return questions;
}

Accuracy answer(Context& context, Model& model, const std::vector<Question>& questions,
                const std::function<void(double)>& progress) {
  // Examples of about the same length go through together, so that little of a pass is padding.
  const auto group_of = [](const Example& example) { return example.ids.size() / 16; };
  std::map<size_t, std::vector<Example>> groups;
  double all = 0, done = 0;
  for (const Question& question : questions) {
    for (const Example& ending : question.endings)
      groups[group_of(ending)].push_back(ending), ++all;
  }
  std::map<size_t, Evaluation> results;
  for (auto& [group, examples] : groups) {
    const double count = examples.size();
    EvaluationOptions options;
    options.progress = [&](double share) { progress((done + share * count) / all); };
    results[group] = evaluate(context, model, *padded_examples(std::move(examples)), options);
    if (!std::isfinite(results[group].loss))
      throw std::runtime_error("the model's loss is NaN or infinite");
    done += count;
  }

  Accuracy accuracy;
  std::map<size_t, size_t> taken;
  for (const Question& question : questions) {
    std::vector<double> sums, means;
    for (const Example& ending : question.endings) {
      const Evaluation& result = results[group_of(ending)];
      const size_t index = taken[group_of(ending)]++;
      sums.push_back(result.sums[index]);
      means.push_back(result.sums[index] / result.counts[index]);
    }
    accuracy.by_sum += is_lowest(sums, question.label);
    accuracy.by_mean += is_lowest(means, question.label);
  }
  return {accuracy.by_sum / questions.size(), accuracy.by_mean / questions.size()};
}

}  // namespace pop
