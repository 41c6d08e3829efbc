// `eval`: a stored model's loss on a text, or its accuracy on multiple-choice questions.
#include "03_training_loop/commands/choices.hpp"
#include "03_training_loop/commands/commands.hpp"
#include "03_training_loop/commands/history.hpp"
#include "03_training_loop/commands/stored_model.hpp"

namespace pop {
namespace {

struct EvalFlags {
  std::string model, data, choices;
  std::string split = "all";
  std::optional<int64_t> context;
};

void eval_choices(Run& run, StoredModel& stored, const std::string& path, int64_t longest) {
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

void eval(Run& run, Family& family, const EvalFlags& flags) {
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

  // By default a text is cut as it was in training, so that --split val gives that run's val_loss.
  DataRequest request;
  request.length = window > 0 ? window : Architecture().context;
  if (notes.has("context"))
    request.length = notes["context"].integer(1, window > 0 ? window : longest_context);
  request.length = flags.context.value_or(request.length);
  request.hold_out = flags.split == "val";
  request.by_sentence =
      request.hold_out && notes.has("by_sentence") && notes["by_sentence"].boolean();
  const std::string data = flags.data.empty() ? stored.checkpoint.data() : flags.data;
  if (data.empty()) throw InputError("which text? Give --data FILE");
  if (flags.data.empty() && notes.has("allow_special")) stored.tokenizer->allow_special();

  Corpus corpus(run, data);
  const Dataset dataset = family.open_data(corpus, *stored.tokenizer, request);
  run.say(dataset.description);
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
      .add("--data", f->data, "A text file, or a download's name; by default what it trained on")
      .choose("--split", f->split, "The whole text, or the part that training holds out",
              {"all", "val"})
      .add("--context", f->context, "Tokens in a sequence; by default as in training", 1,
           longest_context)
      .add("--choices", f->choices, "A file of questions: JSON Lines in HellaSwag's layout");
  family.add_flags("eval", flags);
}

}  // namespace pop
