#include "llm/commands/training_run.hpp"

#include <signal.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace pop {
namespace {

constexpr double seconds_between_saves = 300, seconds_between_looks = 0.25;

// The first step allocates scratch space and picks algorithms, and the second records the graph.
constexpr int64_t steps_to_warm_up = 2;

// While this lives, the signals that would end the program only ask the loop to stop: Ctrl-C, kill,
// a terminal that closes, and a pipe whose reader has gone. A second Ctrl-C ends it at once.
class StopRequests {
 public:
  StopRequests() {
    requested_ = 0;
    for (auto& [signal, before] : signals_) {
      sigaction(signal, nullptr, &before);
      const bool accident = signal == SIGHUP || signal == SIGPIPE;
      if (accident && before.sa_handler != SIG_DFL) continue;  // under nohup, the run goes on

      struct sigaction action = {};
      action.sa_handler = [](int) { requested_ = 1; };
      action.sa_flags = SA_RESTART;
      if (signal == SIGINT) action.sa_flags |= SA_RESETHAND;
      sigaction(signal, &action, nullptr);
    }
  }
  StopRequests(const StopRequests&) = delete;
  ~StopRequests() {
    for (const auto& [signal, before] : signals_) sigaction(signal, &before, nullptr);
  }
  static bool any() { return requested_ != 0; }

 private:
  static inline volatile sig_atomic_t requested_ = 0;  // a signal's handler can reach nothing else
  struct Signal {
    int number;
    struct sigaction before;
  };
  Signal signals_[4] = {{SIGINT, {}}, {SIGTERM, {}}, {SIGHUP, {}}, {SIGPIPE, {}}};
};

bool due(int64_t step, int64_t every) { return every > 0 && step % every == 0; }

}  // namespace

TrainingRun::TrainingRun(Output& output, Context& context, parallel::ParallelTrainer& trainer,
                         const Dataset& dataset, std::optional<RunFolder>& folder, RunPlan plan)
    : output_(output),
      context_(context),
      trainer_(trainer),
      dataset_(dataset),
      folder_(folder),
      plan_(std::move(plan)),
      first_step_(trainer.steps()),
      tokens_per_step_(trainer.config().batch * trainer.shape().length) {}

// [region loop]
bool TrainingRun::train() {
  const StopRequests stop;
  started_ = saved_at_ = seconds_now();
  while (trainer_.steps() < plan_.last_step && !stopping()) {
    take_steps();
    const int64_t step = trainer_.steps();
    output_.progress(progress());
    if (step == plan_.last_step || stopping()) break;

    if (due(step, plan_.eval_every)) show_validation();
    const bool overdue = plan_.save_every == 0 && seconds_now() - saved_at_ > seconds_between_saves;
    if (due(step, plan_.save_every) || trainer_.ranks.any(overdue)) save();
  }
  save();
  return !stopping();
}
// [endregion]

bool TrainingRun::stopping() { return trainer_.ranks.any(StopRequests::any()); }

// Queues steps until something else is due or it is time to show progress, and then waits for them.
void TrainingRun::take_steps() {
  const int64_t warm = first_step_ + steps_to_warm_up;
  const int64_t profiled = plan_.last_step - plan_.profiled_steps;
  std::optional<Profile> profile;
  if (trainer_.steps() >= profiled) profile.emplace(context_);
  const bool steady = trainer_.steps() >= warm && !profile;

  const double start = seconds_now();
  for (bool more = true; more;) {
    trainer_.step();
    const int64_t step = trainer_.steps();
    const bool pause = due(step, plan_.eval_every) || due(step, plan_.save_every) || step == warm ||
                       step == profiled ||
                       trainer_.ranks.any(seconds_now() - start > seconds_between_looks);
    more = step < plan_.last_step && !stopping() && (profile || !pause);
  }
  const std::vector<StepRecord> records = trainer_.collect();
  const double seconds = seconds_now() - start;

  step_seconds_ += seconds;
  if (steady) steady_seconds_ += seconds, steady_steps_ += records.size();
  if (profile) profile_ = {profile->entries(), static_cast<int64_t>(records.size())};
  history.add(records, tokens_per_step_, seconds);
  for (const StepRecord& record : records) {
    if (!is_finite(record.loss))
      give_up(concat("the loss is ", record.loss, " at step ", record.step));
    if (record.overflowed()) {
      ++skipped_steps_;
    } else if (!is_finite(record.gradient_norm)) {
      give_up(concat("the gradient is NaN or infinite at step ", record.step));
    }
  }
}

std::string TrainingRun::progress() const {
  return progress_line(first_step_, trainer_.steps(), plan_.last_step, history.train_loss(),
                       seconds_now() - started_);
}

void TrainingRun::show_validation() {
  const Evaluation validation = offer_best();
  history.add(trainer_.steps(), validation);
  output_.say("  ", progress(), "  validation ", fixed(validation.loss, 4));
}

// Always the same sequences. A forward pass costs a third of a step, so they add a tenth to the
// time.
Evaluation TrainingRun::validate_a_part() {
  const int64_t sequences = plan_.eval_every * trainer_.config().batch * 3 / 10;
  return trainer_.evaluate(*dataset_.validation, {std::max<int64_t>(sequences, 1)});
}

Evaluation TrainingRun::offer_best() {
  Evaluation now = validate_a_part();
  if (now.loss < lowest_loss_) {
    lowest_loss_ = now.loss;
    if (folder_) folder_->save_best(trainer_.steps(), trainer_.parameters());
  }
  return now;
}

// The other ranks add zeros, and so get the weights without reading the folder.
int64_t TrainingRun::load_best() {
  Parameters& parameters = trainer_.parameters();
  int64_t step = INT64_MAX;
  zero(parameters.masters);
  if (folder_) {
    const Checkpoint best(folder_->best_path());
    best.load_weights(parameters, nullptr);
    step = best.step_of_weights();
  }
  trainer_.ranks.sum(parameters.masters);
  parameters.publish();
  return trainer_.ranks.least(step);
}

void TrainingRun::recall_best() {
  if (!has_best()) return;
  load_best();
  lowest_loss_ = validate_a_part().loss;
}

std::optional<TrainingRun::Best> TrainingRun::better_than(double last_loss) {
  if (!has_best() || validate_a_part().loss <= lowest_loss_) return {};
  const int64_t step = load_best();
  const double loss = trainer_.evaluate(*dataset_.validation).loss;
  return loss < last_loss ? std::optional(Best{step, loss}) : std::nullopt;
}

double TrainingRun::validate() {
  EvaluationOptions options;
  options.progress = [&](double done) {
    output_.progress(concat("validating: ", fixed(100 * done, 0), "%"));
  };
  const Evaluation validation = trainer_.evaluate(*dataset_.validation, options);
  history.add(trainer_.steps(), validation);
  if (!std::isfinite(validation.loss))
    give_up(concat("the loss is NaN after step ", trainer_.steps()));
  return validation.loss;
}

// The last update has not been through the model yet. So we try it before it replaces a checkpoint.
void TrainingRun::save() {
  const int64_t step = trainer_.steps();
  if (!std::isfinite(
          trainer_.evaluate(*dataset_.validation, {trainer_.shape().micro_batch}).loss)) {
    give_up(concat("the loss is NaN after step ", step));
  }
  const Context host;
  Arena room(host);
  const std::vector<NamedState> state = trainer_.whole_state(room);
  if (folder_ && folder_->saved_step() != step) {
    folder_->save(step, trainer_.parameters(), state, settings_to_save());
  }
  saved_at_ = seconds_now();
}

std::string TrainingRun::settings_to_save() const {
  if (!trainer_.scaler()) return plan_.settings;
  const LossScale now = trainer_.scaler().get();
  Json settings = Json::parse(plan_.settings);
  settings["loss_scale"] = {{"scale", now.scale}, {"good_steps", now.good_steps}};
  return dumped(settings);
}

void TrainingRun::recall_loss_scale(const JsonField& saved_settings) {
  const JsonField saved = saved_settings["loss_scale"];
  if (!saved || !trainer_.scaler()) return;
  const double scale = saved["scale"].number(smallest_loss_scale, largest_loss_scale);
  const int64_t good_steps = saved["good_steps"].integer(0, good_steps_to_double - 1);
  trainer_.scaler().set({static_cast<float>(scale), static_cast<int>(good_steps)});
}

void TrainingRun::give_up(const std::string& what) const {
  std::string kept = "Nothing was saved";
  if (folder_) {
    folder_->diverged();
    if (folder_->saved_step()) {
      kept = concat(folder_->own_path(), " keeps step ", *folder_->saved_step());
    }
    if (folder_->has_best()) {
      kept = concat(folder_->saved_step() ? kept + ", and " : "", folder_->best_path(),
                    " has the best weights");
    }
    if (folder_->replacing()) kept += concat(". The earlier model stays in ", folder_->path());
  }
  std::string advice = "try a lower --lr";
  if (trainer_.config().clip <= 0) advice += ", or --clip 1";
  if (trainer_.scaler()) advice += ", or --precision fp32";  // a number may have outgrown fp16
  throw std::runtime_error(concat(what, ": ", advice, ". ", kept));
}

void TrainingRun::show_loss_scale() {
  if (!trainer_.scaler()) return;
  const int64_t scale = trainer_.scaler().get().scale;
  output_.record("loss_scale", scale);
  output_.record("skipped_steps", skipped_steps_);
  output_.say("The loss scale is ", with_commas(scale),
              ". Steps skipped for an overflow: ", with_commas(skipped_steps_));
}

void TrainingRun::show_speed() {
  const int64_t steps = trainer_.steps() - first_step_;
  if (steps == 0 || context_.emulated()) return;  // an emulator's time says nothing of a GPU's
  const double per_step =
      steady_steps_ > 0 ? steady_seconds_ / steady_steps_ : step_seconds_ / steps;
  output_.record("step_seconds", step_seconds_);
  output_.record("ms_per_step", 1e3 * per_step);
  output_.record("tokens_per_second", tokens_per_step_ / per_step);
  output_.say(with_commas(steps), " steps in ", in_time(step_seconds_), ": ",
              significant(1e3 * per_step), " ms each, ", with_commas(tokens_per_step_ / per_step),
              " tokens a second");
  if (profile_.steps > 0) show_profile(output_, profile_);
}

}  // namespace pop
