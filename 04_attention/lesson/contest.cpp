// Attention and the LSTM learn the recall task: the same sequences in the same order, the same
// optimiser and steps, and for the LSTM at least as many parameters.
#include <algorithm>

#include "03_training_loop/lstm_model.hpp"
#include "03_training_loop/trainer/trainer.hpp"
#include "03_training_loop/versions.hpp"
#include "04_attention/lesson/parts.hpp"

namespace pop::attending {
namespace {

constexpr double attention_lr = 0.01, lstm_lr = 0.02, good_recall = 0.95;

LstmConfig lstm_to_match(const Model& rival) {
  LstmConfig config{RecallTask::vocabulary, RecallTask::alphabet, 1};
  while (LstmModel(config).parameters.count() < rival.parameters.count()) ++config.width;
  return config;
}

// An LSTM learns long distances sooner if it starts out forgetting little.
void open_forget_gates(Model& lstm) {
  const Tensor bias = lstm.parameters["lstm.0.bias"].master;
  copy(bias.slice(0, lstm.width(), lstm.width()), view(std::vector<float>(lstm.width(), 1)));
  lstm.parameters.publish();
}

TrainingConfig training_config(const Options& options, double best_lr) {
  TrainingConfig config;
  config.steps = options.steps;
  config.batch = options.batch;
  config.lr = options.lr.value_or(best_lr);
  config.warmup_steps = options.steps / 20;
  config.final_lr_share = 0.1;
  config.weight_decay = 0;  // no sequence comes twice, so there is nothing to overfit
  config.beta2 = 0.99;
  return config;
}

// Trains a model, and scores it on sequences that it has not seen.
Score learn(Lesson& lesson, const std::string& name, Model& model, Trainer& trainer,
            const RecallTask& exam, const std::vector<int>& example) {
  Score score;
  score.name = name;
  score.parameters = model.parameters.count();
  const int64_t steps = trainer.config().steps;
  const double start = seconds_now();
  while (trainer.steps() < steps) {
    trainer.step();
    if (trainer.steps() % 50 != 0 && trainer.steps() != steps) continue;
    for (const StepRecord& step : trainer.collect()) score.losses.push_back(step.loss);
    lesson.progress(concat(name, ": step ", trainer.steps(), " of ", steps, ", loss ",
                           fixed(score.losses.back(), 3)));
  }
  score.seconds = seconds_now() - start;
  score.recall = recall_by_answer(lesson.context(), model, exam, trainer.config().batch);
  score.recited = recite(lesson.context(), model, example);
  return score;
}

// The distance up to which every answer is good; 0 if not even the first is.
int reach(const Score& score) {
  const auto bad = [](double recall) { return recall < good_recall; };
  const auto good = std::find_if(score.recall.begin(), score.recall.end(), bad);
  const int answers = static_cast<int>(good - score.recall.begin());
  return answers == 0 ? 0 : RecallTask::distance(answers - 1);
}

void tell(Lesson& lesson, const std::vector<Score>& scores, const std::vector<int>& example) {
  const int letters = static_cast<int>(example.size());
  std::string list;
  for (const int id : example) list += RecallTask::spell(id);
  lesson.say("  the list   ", list);
  for (const Score& score : scores) {
    std::string line = concat("  ", score.name, std::string(11 - score.name.size(), ' '));
    for (int a = 0; a < letters; ++a) {  // a mistake is a capital letter
      const char said = score.recited[a];
      const bool right = said == list[letters - 1 - a];
      line += right ? std::string(1, said) : lesson.styled(Style::bad, {char(std::toupper(said))});
    }
    lesson.say(line, &score == &scores.back() ? "   (capitals are mistakes)" : "");
  }

  std::vector<int> shown, distances;
  for (int a = 0; a < letters - 1; a += 1 + a / 3) shown.push_back(a);
  shown.push_back(letters - 1);
  std::vector<std::vector<std::string>> rows = {{"% right at distance"}};
  for (const int a : shown) rows[0].push_back(concat(RecallTask::distance(a)));
  rows[0].insert(rows[0].end(), {"parameters", "seconds"});
  for (int a = 0; a < letters; ++a) distances.push_back(RecallTask::distance(a));
  lesson.record("recall/distances", distances);

  for (const Score& score : scores) {
    std::vector<std::string>& row = rows.emplace_back(1, score.name);
    for (const int a : shown) row.push_back(fixed(100 * score.recall[a], 0));
    row.insert(row.end(), {with_commas(score.parameters), fixed(score.seconds, 1)});
    const std::string path = &score == &scores[0] ? "recall/attention/" : "recall/lstm/";
    lesson.record(path + "accuracy", score.recall);
    lesson.record(path + "reach", reach(score));
    lesson.record(path + "parameters", score.parameters);
    lesson.record(path + "train_loss", score.losses.back());
    lesson.record(path + "seconds", score.seconds);
  }
  lesson.say();
  lesson.table(rows);
  lesson.say("Recall stays at 95% or more up to distance ", reach(scores[0]), " of ",
             distances.back(), " for attention, and up to ", reach(scores[1]),
             " for the LSTM. Guessing gets 6%.");
}

}  // namespace

double compare_recall(Lesson& lesson, const Options& options) {
  Context& context = lesson.context();
  const RecallTask exam(options.letters, Random(context.seed()).stream("exam"));
  std::vector<int> example = read_batch(exam, exam.vocabulary, 0, 1).ids;
  example.resize(options.letters);

  AttentionConfig config{exam.vocabulary, exam.length(), options.width, options.heads,
                         options.layers};
  if (options.positions == "sinusoidal") config.positions = Positions::sinusoidal;
  if (options.positions == "none") config.positions = Positions::none;
  AttentionModel attention_model(config);
  LstmModel lstm_model(lstm_to_match(attention_model));
  fast::hold_lstm_to_plain(context, 1);
  fast::hold_model_to_plain(context, [&](Context&) {
    return std::make_unique<AttentionModel>(AttentionConfig{61, 20, 16, 2, 1, config.positions});
  });

  lesson.heading(concat("Saying ", options.letters, " random letters backwards, after ",
                        with_commas(options.steps), " steps of practice (synthetic data)"));
  const RecallTask practice(options.letters, Random(context.seed()).stream("practice"));
  Trainer attention(context, attention_model, training_config(options, attention_lr), practice);
  Trainer lstm(context, lstm_model, training_config(options, lstm_lr), practice);
  open_forget_gates(lstm_model);
  const std::vector<Score> scores = {
      learn(lesson, "attention", attention_model, attention, exam, example),
      learn(lesson, "LSTM", lstm_model, lstm, exam, example)};
  tell(lesson, scores, example);
  if (lesson.wants_pictures()) {
    draw_scores(lesson, scores);
    draw_maps(lesson, attention_model, config);
  }
  return *std::min_element(scores[0].recall.begin(), scores[0].recall.end());
}

}  // namespace pop::attending
