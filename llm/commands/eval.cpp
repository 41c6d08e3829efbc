// `eval`: a stored model's loss on a text, or its accuracy on multiple-choice questions.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "llm/commands/history.hpp"
#include "llm/commands/stored_model.hpp"
#include "llm/commands/train_settings.hpp"
#include "llm/data/data_file.hpp"

namespace pop {
namespace {

struct EvalFlags {
  std::string model, data, choices, split, quantize = "none";
  DataOptions reading;
  std::optional<int64_t> context;
};

// Multiple choice, for a model that can only continue a text: it picks the ending that surprises it
// least. A file has one question in each row, in the layout of the HellaSwag benchmark:
//
//   {"ctx": "She opened the", "endings": ["door.", "cloud."], "label": 0}
struct Question {
  std::vector<Example> endings;  // each after the context, which is given
  int64_t label;
};

// Some copies of HellaSwag give the label as text, and a table's export may write 2 as 2.0.
int64_t read_label(const Json& label, int64_t endings, const std::string& place) {
  const std::string written = label.is_string() ? label.get<std::string>() : label.dump();
  for (int64_t i = 0; i < endings; ++i) {
    if (written == concat(i) || written == concat(i, ".0")) return i;
  }
  throw InputError(place, ": \"label\" should be the number of the right ending, from 0 to ",
                   endings - 1);
}

Question read_question(const Json& row, const std::string& place, const Tokenizer& tokenizer,
                       int64_t longest) {
  for (const char* key : {"ctx", "endings", "label"}) {
    if (!row.contains(key)) throw InputError(place, " lacks \"", key, '"');
  }
  const Json& endings = row["endings"];
  const auto is_text = [](const Json& value) { return value.is_string(); };
  if (!is_text(row["ctx"])) throw InputError(place, ": \"ctx\" should be text");
  if (!endings.is_array() || endings.size() < 2 ||
      !std::all_of(endings.begin(), endings.end(), is_text)) {
    throw InputError(place, " needs at least two endings, as a list of texts");
  }

  std::vector<int> context = tokenizer.encode(row["ctx"].get<std::string>());
  if (context.empty()) context.push_back(tokenizer.empty_prompt_id());
  Question question;
  for (const Json& text : endings) {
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

// Where an example would be longer than `longest`, it loses the start of its context.
std::vector<Question> read_questions(const std::string& path, const Tokenizer& tokenizer,
                                     int64_t longest) {
  std::vector<Question> questions;
  DataFile(find_data(path), "json")
      .read_rows({"ctx", "endings", "label"}, [&](const Json& row, const std::string& place) {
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

// The whole loss of an ending favours short ones; the loss per token does not.
struct Accuracy {
  double by_sum = 0, by_mean = 0;
};

Accuracy answer(Context& context, const StoredModel& stored, const std::vector<Question>& questions,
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
    options.loss = stored.loss;
    options.progress = [&](double share) { progress((done + share * count) / all); };
    results[group] =
        evaluate(context, *stored.model, *padded_examples(std::move(examples)), options);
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

void eval_choices(Run& run, StoredModel& stored, const EvalFlags& flags, int64_t longest) {
  const std::string& path = flags.choices;
  run.reads(find_data(path));
  const std::vector<Question> questions = read_questions(path, *stored.tokenizer, longest);
  stored.load_for_reading(flags.quantize);
  const Accuracy accuracy = answer(run.context(), stored, questions, [&](double done) {
    run.progress(concat("answering: ", fixed(100 * done, 0), "%"));
  });
  run.say(with_commas(questions.size()), " questions: ", fixed(100 * accuracy.by_sum, 2),
          "% right by an ending's whole loss, ", fixed(100 * accuracy.by_mean, 2),
          "% by its loss per token");
  run.record("questions", questions.size());
  run.record("accuracy", accuracy.by_sum);
  run.record("accuracy_normalized", accuracy.by_mean);
}

// What the model was trained on, read and cut as it was then.
Dataset own_data(Run& run, const Toolkit& kit, StoredModel& stored, DataRequest request) {
  const JsonField notes = stored.checkpoint.notes();
  const std::string data = stored.checkpoint.data();
  if (data.empty()) throw InputError("which text? Give --data FILE");
  if (is_pipe(data)) {
    throw InputError(
        "the model read its data from a pipe: give the same again, with --data and --split val");
  }
  if (notes["allow_special"]) {
    stored.tokenizer->allow_special();
  } else if (stored.tokenizer->allows_special()) {
    throw InputError("--allow-special needs --data: the model's own text is read as in training");
  }

  Corpus corpus(run, data, saved_reading(notes));
  request.hold_out = request.split.empty() || request.split == "val";
  Dataset dataset = kit.open_data(corpus, *stored.tokenizer, request);
  if (request.hold_out && notes["data_fingerprint"] &&
      notes["data_fingerprint"].text() != concat(dataset.fingerprint)) {
    throw InputError(data,
                     " has changed since the model was trained, or is read with other flags, ",
                     "so what was held out is not known. Name a text with --data");
  }
  return dataset;
}

Dataset named_data(Run& run, const Toolkit& kit, const StoredModel& stored,
                   const DataRequest& request, const EvalFlags& flags) {
  Corpus corpus(run, flags.data, flags.reading);
  Dataset dataset = kit.open_data(corpus, *stored.tokenizer, request);
  expect_mostly_known(dataset.unknown_share, flags.data);
  return dataset;
}

void eval(Run& run, const Toolkit& kit, const EvalFlags& flags) {
  if (flags.data.empty()) flags.reading.expect_unused("`eval` without --data");
  StoredModel stored(run, run.context(), kit, find_model(kit.architecture, flags.model));
  const JsonField notes = stored.checkpoint.notes();
  const int64_t window = stored.model->window();
  if (flags.context) expect_context_fits(*stored.model, *flags.context);
  run.record("model", stored.checkpoint.folder());
  if (!flags.choices.empty()) {
    if (!flags.data.empty()) throw InputError("give either --data or --choices, not both");
    run.refuse({"--split"}, "with --choices");
    const int64_t longest = flags.context.value_or(window > 0 ? window : longest_context);
    return eval_choices(run, stored, flags, longest);
  }

  // By default a text is cut as it was in training, so that its val split gives that run's
  // val_loss.
  DataRequest request;
  constexpr int64_t longest_default = 2048;  // some models have a window of over 100,000
  request.length = window > 0 ? std::min(window, longest_default) : ModelSizes().context;
  if (notes["context"])
    request.length = notes["context"].integer(1, window > 0 ? window : longest_context);
  request.length = flags.context.value_or(request.length);
  request.by_sentence = notes["by_sentence"].flag();
  request.hold_out = false;
  request.split = flags.split;

  const bool own = flags.data.empty();
  const Dataset dataset =
      own ? own_data(run, kit, stored, request) : named_data(run, kit, stored, request, flags);
  run.say(dataset.description);
  if (own && (dataset.split == "train" || dataset.split == "all")) {
    run.say("Scoring text that the model was trained on, which flatters it.");
  } else if (own && dataset.split == "val") {
    run.say("Scoring the part that was held out from training.");
  } else if (dataset.split != "all") {
    run.say("Scoring its ", dataset.split, " split.");
  }
  run.record("split", dataset.split);
  stored.load_for_reading(flags.quantize);

  EvaluationOptions options;
  options.loss = stored.loss;
  options.progress = [&](double done) {
    run.progress(concat("reading: ", fixed(100 * done, 0), "%"));
  };
  const Evaluation result = evaluate(run.context(), *stored.model, *dataset.validation, options);
  if (!std::isfinite(result.loss)) throw std::runtime_error("the model's loss is NaN or infinite");
  run.say("Loss ", run.styled(Style::bold, fixed(result.loss, 4)), ", perplexity ",
          significant(std::exp(result.loss), 4), ", over ", with_commas(result.tokens),
          " tokens in sequences of up to ", request.length);
  run.record("loss", result.loss);
  run.record("perplexity", std::exp(result.loss));
  run.record("tokens", result.tokens);
  show_bounds(run, dataset);
}

}  // namespace

void add_eval_command(Program& program, const Toolkit& kit) {
  const auto f = std::make_shared<EvalFlags>();
  Flags& flags = program.command("eval", "Measure a model on a text, or on multiple choices",
                                 [&kit, f](Run& run) { eval(run, kit, *f); });
  flags.add("--model", f->model, "A model's folder; by default this stage's newest run")
      .add("--data", f->data,
           "A file, a folder or a download, or - for a pipe; by default what training held out")
      .choose("--split", f->split,
              "The part to score; by default the data's own val or test, or else all",
              {"all", "train", "val", "test"})
      .add("--context", f->context, "Tokens in a sequence; by default as in training", 1,
           longest_context)
      .add("--choices", f->choices, "A file of questions, in HellaSwag's layout");
  f->reading.add_to(flags);
  add_quantize_flag(flags, kit, f->quantize);
  kit.data->add_flags(flags);
}

}  // namespace pop
