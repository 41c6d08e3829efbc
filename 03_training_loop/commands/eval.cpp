// `eval`: a stored model's loss on a text, or its accuracy on multiple-choice questions.
#include "03_training_loop/commands/choices.hpp"
#include "03_training_loop/commands/commands.hpp"
#include "03_training_loop/commands/history.hpp"
#include "03_training_loop/commands/stored_model.hpp"
#include "03_training_loop/commands/train_settings.hpp"
#include "03_training_loop/data/bytes.hpp"

namespace pop {
namespace {

struct EvalFlags {
  std::string model, data, choices, split;
  DataOptions reading;
  std::optional<int64_t> context;
};

void eval_choices(Run& run, StoredModel& stored, const std::string& path, int64_t longest) {
  run.reads(find_data(path));
  const std::vector<Question> questions = read_questions(path, *stored.tokenizer, longest);
  stored.load_for_reading(run.context());
  const Accuracy accuracy = answer(run.context(), *stored.model, questions, [&](double done) {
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
Dataset own_data(Run& run, const Family& family, StoredModel& stored, DataRequest request) {
  const Json notes = stored.checkpoint.notes();
  const std::string data = stored.checkpoint.data();
  if (data.empty()) throw InputError("which text? Give --data FILE");
  if (is_pipe(data)) {
    throw InputError(
        "the model read its data from a pipe: give the same again, with --data and --split val");
  }
  if (notes.has("allow_special")) {
    stored.tokenizer->allow_special();
  } else if (stored.tokenizer->allows_special()) {
    throw InputError("--allow-special needs --data: the model's own text is read as in training");
  }

  Corpus corpus(run, data, saved_reading(notes));
  request.hold_out = request.split.empty() || request.split == "val";
  Dataset dataset = family.open_data(corpus, *stored.tokenizer, request);
  if (request.hold_out && notes.has("data_fingerprint") &&
      notes["data_fingerprint"].text() != concat(dataset.fingerprint)) {
    throw InputError(data,
                     " has changed since the model was trained, or is read with other flags, ",
                     "so what was held out is not known. Name a text with --data");
  }
  return dataset;
}

Dataset named_data(Run& run, const Family& family, const StoredModel& stored,
                   const DataRequest& request, const EvalFlags& flags) {
  Corpus corpus(run, flags.data, flags.reading);
  Dataset dataset = family.open_data(corpus, *stored.tokenizer, request);
  expect_mostly_known(dataset.unknown_share, flags.data);
  return dataset;
}

void eval(Run& run, Family& family, const EvalFlags& flags) {
  if (flags.data.empty()) flags.reading.expect_unused("`eval` without --data");
  StoredModel stored(family, find_model(family, flags.model));
  const Json notes = stored.checkpoint.notes();
  const int64_t window = stored.model->window();
  if (flags.context) expect_context_fits(*stored.model, *flags.context);
  run.record("model", stored.checkpoint.folder());
  if (!flags.choices.empty()) {
    if (!flags.data.empty()) throw InputError("give either --data or --choices, not both");
    run.refuse({"--split"}, "with --choices");
    const int64_t longest = flags.context.value_or(window > 0 ? window : longest_context);
    return eval_choices(run, stored, flags.choices, longest);
  }

  // By default a text is cut as it was in training, so that its val split gives that run's
  // val_loss.
  DataRequest request;
  request.length = window > 0 ? window : Architecture().context;
  if (notes.has("context"))
    request.length = notes["context"].integer(1, window > 0 ? window : longest_context);
  request.length = flags.context.value_or(request.length);
  request.by_sentence = notes.has("by_sentence") && notes["by_sentence"].boolean();
  request.hold_out = false;
  request.split = flags.split;

  const bool own = flags.data.empty();
  const Dataset dataset = own ? own_data(run, family, stored, request)
                              : named_data(run, family, stored, request, flags);
  run.say(dataset.description);
  if (own && (dataset.split == "train" || dataset.split == "all")) {
    run.say("Scoring text that the model was trained on, which flatters it.");
  } else if (own && dataset.split == "val") {
    run.say("Scoring the part that was held out from training.");
  } else if (dataset.split != "all") {
    run.say("Scoring its ", dataset.split, " split.");
  }
  run.record("split", dataset.split);
  stored.load_for_reading(run.context());

  EvaluationOptions options;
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

void add_eval_command(Program& program, Family& family) {
  const auto f = std::make_shared<EvalFlags>();
  Flags& flags = program.command("eval", "Measure a model on a text, or on multiple choices",
                                 [&family, f](Run& run) { eval(run, family, *f); });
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
  family.add_flags("eval", flags);
}

}  // namespace pop
