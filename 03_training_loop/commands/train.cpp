// `train`: a new model, the fine-tuning of a stored one, or the rest of a run that was stopped.
#include <algorithm>

#include "03_training_loop/commands/commands.hpp"
#include "03_training_loop/commands/stored_model.hpp"
#include "03_training_loop/commands/train_settings.hpp"
#include "03_training_loop/commands/training_run.hpp"
#include "03_training_loop/data/bytes.hpp"
#include "03_training_loop/sampler.hpp"

namespace pop {
namespace {

// As a shell would take it back.
std::string quoted(const std::string& path) {
  const bool plain = std::all_of(path.begin(), path.end(), [](unsigned char c) {
    return std::isalnum(c) || c == '/' || c == '.' || c == '-' || c == '_';
  });
  if (plain) return path;
  std::string text = "'";
  for (const char c : path) text += c == '\'' ? "'\\''" : std::string(1, c);
  return text + "'";
}

class Train {
 public:
  Train(Run& run, Family& family, const TrainFlags& flags)
      : run_(run), family_(family), flags_(flags), context_(&run.context()) {}

  void operator()() {
    choose_settings();
    refuse_idle_flags();
    if (saved_ && saves() && !flags_.plan) folder_.emplace(flags_.resume);
    if (saved_ && flags_.data.empty() && is_pipe(settings_.data)) {
      throw InputError("the run in ", flags_.resume,
                       " read its data from a pipe: give the same again, with --data");
    }
    Corpus corpus(run_, settings_.data, settings_.reading);
    choose_model(corpus);
    const int64_t length = settings_.architecture.context;
    if (flags_.plan)
      return show_plan(run_, *context_, *model_, settings_.recipe, length, options());

    const Dataset dataset = open_data(corpus);
    if (exchange_) expect_one_run(dataset);
    const PeakMemory peak(*context_);
    Trainer trainer(*context_, *model_, settings_.recipe, *dataset.training, options());
    // A forward pass costs a third of a step, so this many sequences add a tenth to the time.
    const int64_t sequences = std::max<int64_t>(eval_every() * settings_.recipe.batch * 3 / 10, 1);
    BestWeights best(*context_, trainer, model_->parameters, *dataset.validation, sequences);
    if (saved_) best.recall(resume_folder());
    if (stored_) stored_->load_weights(*context_);
    if (saved_) stored_->checkpoint.load_state(model_->parameters, trainer.memory().update);
    introduce(trainer, dataset);

    // Only now that all the input has proved good does anything appear on the disk.
    if (saves() && !saved_) start_folder(dataset);
    if (ended_on_a_candidate(trainer)) best.offer(folder());
    TrainingRun training(run_, *context_, trainer, dataset, best, plan(trainer, dataset));
    if (fine_tuning()) show_state("before", training.validate(), dataset);
    const bool finished = training.train();
    run_.record("peak_memory_bytes", peak.bytes());
    run_.record("steady_memory_bytes", peak.steady_bytes());
    training.show_speed();
    conclude(trainer, training, dataset, best, finished);
    if (folder_) say_what_next(trainer, finished);
  }

 private:
  bool fine_tuning() const { return stored_ && !saved_; }
  bool saves() const { return !exchange_ || exchange_->rank() == 0; }
  int64_t last_step() const {
    return std::min(settings_.recipe.steps, flags_.stop_after.value_or(INT64_MAX));
  }
  int64_t eval_every() const {
    return settings_.eval_every > 0 ? settings_.eval_every : (settings_.recipe.steps + 9) / 10;
  }
  RunFolder* folder() { return folder_ ? &*folder_ : nullptr; }

  // The step at which a run stops is not offered as the best. It is when the run goes on, if a
  // validation was due there, or if it was the last one.
  bool ended_on_a_candidate(const Trainer& trainer) const {
    const int64_t step = trainer.steps();
    return saved_ && step < last_step() &&
           (step % eval_every() == 0 || step == TrainSettings::from(*saved_).recipe.steps);
  }

  void choose_settings() {
    if (!flags_.resume.empty()) {
      if (!flags_.out.empty() && disk::absolute(flags_.out) != disk::absolute(flags_.resume)) {
        throw InputError("--resume goes on in its own folder, so it cannot take another --out");
      }
      if (!flags_.model.empty()) throw InputError("give either --resume or --model, not both");
      if (!flags_.plan && is_being_written(flags_.resume)) {
        throw InputError("the run in ", flags_.resume,
                         " is still running: wait for it to end, or stop it first");
      }
      settle_folder(flags_.resume);
      const std::string folder = RunFolder::to_resume(flags_.resume);
      family_.restore_flags(Checkpoint(folder).settings());
      stored_.emplace(family_, folder);
      saved_ = stored_->checkpoint.settings();
      settings_ = flags_.for_resuming(TrainSettings::from(*saved_));
      context_ = &resumed_context_.emplace(resumed_settings(run_, *saved_));
    } else if (!flags_.model.empty()) {
      const std::string folder = find_model(family_, flags_.model);
      if (!flags_.out.empty() && disk::absolute(flags_.out) == disk::absolute(folder)) {
        throw InputError("--out is the folder of --model, which would be lost: choose another");
      }
      // The model as stored gives the defaults, and those may change its dropout.
      settings_ =
          flags_.for_fine_tuning(family_, *family_.open_model(Checkpoint(folder).config(), {}));
      stored_.emplace(family_, folder, settings_.architecture.dropout);
      if (!flags_.tokenizer.empty() && flags_.tokenizer != stored_->tokenizer->kind()) {
        throw InputError("--tokenizer is ", stored_->tokenizer->kind(), " for the model in ",
                         folder);
      }
      settings_.tokenizer = stored_->tokenizer->kind();
    } else {
      settings_ = flags_.for_new_run(family_, run_.given("--merges"));
    }
    exchange_ = family_.exchange(run_, *context_);
  }

  void refuse_idle_flags() const {
    if (flags_.plan) run_.refuse({"--profile", "--figures"}, "with --plan, which does not train");
    if (flags_.out.empty()) run_.refuse({"--overwrite"}, "without --out");
    if (!exchange_) run_.refuse({"--shard-optimizer"}, "in one process, without --ranks");
    if (saved_)
      return run_.refuse({"--overwrite"}, "with --resume");  // others may repeat the run's

    if (settings_.recipe.optimizer == "sgd") {
      run_.refuse({"--weight-decay", "--beta1", "--beta2", "--epsilon"}, "with --optimizer sgd");
    }
    if (settings_.recipe.final_lr_share == 1) {
      run_.refuse({"--schedule-steps"}, "while --final-lr-share is 1");
    }
    if (stored_) return;
    const std::string tokenizer = "with --tokenizer " + settings_.tokenizer;
    run_.refuse({settings_.tokenizer == "gpt2" ? "--vocab-size" : "--merges"}, tokenizer);
  }

  void choose_model(Corpus& corpus) {
    if (!stored_) {
      if (settings_.tokenizer != "gpt2" && family_.holds_tokens(corpus)) {
        run_.refuse({"--tokenizer", "--vocab-size"}, "on shards, which hold tokens already");
      }
      std::optional<int64_t> vocabulary;
      if (flags_.plan) vocabulary = family_.fixed_vocabulary(settings_.tokenizer);
      if (!vocabulary) {
        new_tokenizer_ = family_.make_tokenizer(settings_.tokenizer, settings_.vocab_size, corpus);
        vocabulary = new_tokenizer_->vocabulary_size();
      }
      new_model_ = family_.make_model(settings_.architecture, *vocabulary);
    }
    model_ = stored_ ? stored_->model.get() : new_model_.get();
    tokenizer_ = stored_ ? stored_->tokenizer.get() : new_tokenizer_.get();
    expect_context_fits(*model_, settings_.architecture.context);
  }

  Dataset open_data(Corpus& corpus) {
    Dataset dataset = family_.open_data(
        corpus, *tokenizer_,
        {settings_.architecture.context, context_->seed(), settings_.by_sentence});
    if (saved_ && (*saved_)["data_fingerprint"].text() != concat(dataset.fingerprint)) {
      throw InputError(corpus.name(), " is not the data that the run in ", flags_.resume,
                       " was trained on. To train its model on other data, use --model");
    }
    if (fine_tuning()) expect_mostly_known(dataset.unknown_share, corpus.name());
    const bool piped = !corpus.is_story() && is_pipe(corpus.path());
    const bool by_name = corpus.is_story() || (!piped && !path_exists(corpus.name()));
    public_name_ = by_name ? corpus.name() : "";
    if (!corpus.is_story()) settings_.data = piped ? "-" : disk::absolute(corpus.path());
    return dataset;
  }

  // Each rank has read its own command line and files, perhaps on another machine.
  void expect_one_run(const Dataset& dataset) {
    Json settings = settings_.to_json().set("data", "").set("step", options().first_step);
    add_context_settings(settings, *context_);
    family_.save_flags(settings);
    exchange_->expect_same("data", concat(dataset.fingerprint));
    exchange_->expect_same("settings", settings.dump() + model_->config().dump());
  }

  TrainerOptions options() const {
    TrainerOptions options;
    options.micro_batch = settings_.micro_batch;
    options.exchange = exchange_;
    options.initialise = !stored_;
    options.first_step = saved_ ? stored_->checkpoint.step() : 0;
    options.memory_limit = flags_.memory_limit.value_or(0) << 20;
    if (options.first_step > settings_.recipe.steps) {
      throw InputError("--steps is ", settings_.recipe.steps, ", and the run is at ",
                       options.first_step);
    }
    return options;
  }

  RunFolder* resume_folder() {
    if (folder_) folder_->resume(stored_->checkpoint);
    return folder();
  }

  void start_folder(const Dataset& dataset) {
    folder_.emplace(flags_.out.empty() ? new_run_folder(family_, settings_.name) : flags_.out);
    Json notes;  // what `eval` needs to cut a text as this run does
    notes.set("by_sentence", settings_.by_sentence).set("context", settings_.architecture.context);
    notes.set("data_fingerprint", concat(dataset.fingerprint));
    if (tokenizer_->allows_special()) notes.set("allow_special", true);
    save_reading(notes, settings_.reading);
    if (!public_name_.empty()) notes.set("data", public_name_);
    const std::string run = concat(context_->seed(), ' ', dataset.fingerprint,
                                   settings_.what_is_learned().dump(), model_->config().dump());
    notes.set("run_id", concat(fingerprint(run)));

    Paths inputs = run_.inputs();
    if (stored_) inputs.push_back(stored_->checkpoint.folder() + "/config.json");
    Json config = model_->config();
    if (stored_) config = family_.inherited_config(stored_->checkpoint.config(), config);
    folder_->start(config, notes, *tokenizer_, flags_.overwrite, inputs);
  }

  RunPlan plan(const Trainer& trainer, const Dataset& dataset) {
    RunPlan plan;
    plan.last_step = last_step();
    plan.eval_every = eval_every();
    plan.save_every = settings_.save_every;
    if (flags_.profile) {
      plan.profiled_steps = std::clamp<int64_t>((plan.last_step - trainer.steps()) / 2, 1, 10);
    }
    plan.folder = folder();

    // Sums round differently when a batch is split differently, so a resumed run keeps the split.
    settings_.micro_batch = trainer.shape().micro_batch;
    plan.settings = settings_.to_json().set("data_fingerprint", concat(dataset.fingerprint));
    add_context_settings(plan.settings, *context_);
    family_.save_flags(plan.settings);
    return plan;
  }

  void introduce(const Trainer& trainer, const Dataset& dataset) {
    const Recipe& recipe = settings_.recipe;
    const StepShape& shape = trainer.shape();
    run_.say(dataset.description);
    run_.say(with_commas(model_->parameters.count()), " parameters, a vocabulary of ",
             with_commas(tokenizer_->vocabulary_size()), "; ", with_commas(recipe.steps),
             " steps of ", recipe.batch, " × ", shape.length, " tokens, ", recipe.optimizer, " at ",
             recipe.lr);
    if (shape.micro_batch < shape.sequences) {
      run_.say("Each step takes ", shape.sequences / shape.micro_batch, " micro-batches of ",
               shape.micro_batch, ", in ", in_bytes(trainer.memory().plan.total()), " of memory.");
    }
    if (trainer.steps() >= last_step()) {
      run_.say("The run is at step ", trainer.steps(), " already. To train it further, raise ",
               trainer.steps() < recipe.steps ? "--stop-after" : "--steps", ".");
    } else if (saved_) {
      run_.say("Resuming after step ", trainer.steps(), " on ", context_->describe(), ".");
    }
    if (saved_ && folder_ && folder_->replacing()) {
      run_.say("This is the run in ", folder_->own_path(),
               ", which replaces the earlier model when it is done.");
    }
    run_.record("hardware", context_->describe());
    run_.record("ranks", exchange_ ? exchange_->ranks() : 1);
    run_.record("parameters", model_->parameters.count());
    run_.record("micro_batch", shape.micro_batch);
    run_.record("planned_memory_bytes", trainer.memory().plan.total());
  }

  // Both samples go on from the start of the held-out text, so that they can be compared.
  void show_state(const std::string& when, double loss, const Dataset& dataset) {
    Batch opening = read_batch(*dataset.validation, tokenizer_->vocabulary_size(), 0, 1);
    opening.ids.resize(std::min<int64_t>(opening.counted, 16));
    const std::string text = sample_text(*context_, *model_, *tokenizer_, opening.ids, 60, {0.8f});
    run_.heading(concat("Validation loss ", fixed(loss, 4), " ", when, " fine-tuning. A sample:"));
    run_.say(text, '\n');
    run_.record(when + "/val_loss", loss);
    run_.record(when + "/text", text);
  }

  void conclude(const Trainer& trainer, TrainingRun& training, const Dataset& dataset,
                BestWeights& best, bool finished) {
    run_.record("steps", trainer.steps());
    run_.record("train_loss", training.history.train_loss());
    run_.record("interrupted", !finished);
    if (finished) {
      const double loss = training.validate();
      if (fine_tuning()) show_state("after", loss, dataset);
      run_.say("Training loss ", fixed(training.history.train_loss(), 4), ", validation loss ",
               run_.styled(Style::bold, fixed(loss, 4)), ", perplexity ",
               significant(std::exp(loss)));
      run_.record("val_loss", loss);
      run_.record("val_perplexity", std::exp(loss));
      show_bounds(run_, dataset);
      better_ = best.better_than(loss, folder());
    }
    if (run_.wants_pictures()) run_.show(training.history.figure(dataset));
    if (!folder_ || !finished) return;
    if (!better_ && trainer.steps() == settings_.recipe.steps) folder_->remove_best();
    folder_->finish();
  }

  void say_what_next(const Trainer& trainer, bool finished) {
    const std::string course = concat("  ./course run ", family_.stage());
    run_.record("out", folder_->own_path());
    if (better_) {
      run_.say("The best weights are those of step ", better_->step, ", with validation loss ",
               run_.styled(Style::bold, fixed(better_->loss, 4)), ". They are in ",
               folder_->best_path());
      run_.record("best/model", folder_->best_path());
      run_.record("best/step", better_->step);
      run_.record("best/val_loss", better_->loss);
    }
    if (folder_->replacing()) {
      run_.say("The earlier model stays in ", folder_->path(), " until this run is done.");
    }
    run_.say(finished ? "Saved" : "Interrupted, and saved", " after step ", trainer.steps(),
             ". Next:");
    if (trainer.steps() < settings_.recipe.steps || folder_->replacing()) {
      run_.say(course, " train --resume ", quoted(folder_->path()));
    }
    run_.say(course, " sample --model ",
             quoted(better_ ? folder_->best_path() : folder_->own_path()));
  }

  Run& run_;
  Family& family_;
  const TrainFlags& flags_;
  std::optional<Context> resumed_context_;
  Context* context_;
  GradientExchange* exchange_ = nullptr;
  TrainSettings settings_;
  std::optional<Json> saved_;          // the settings of a run that is resumed
  std::optional<StoredModel> stored_;  // the model to resume or to fine-tune
  std::unique_ptr<Model> new_model_;
  std::unique_ptr<Tokenizer> new_tokenizer_;
  Model* model_ = nullptr;
  const Tokenizer* tokenizer_ = nullptr;
  std::string public_name_;  // of the data, if it is the story or a download
  std::optional<RunFolder> folder_;
  std::optional<BestWeights::Found> better_;
};

}  // namespace

void add_train_command(Program& program, Family& family) {
  const auto flags = std::make_shared<TrainFlags>();
  flags->add_to(program.command(
                    "train", "Train a model, fine-tune one, or resume a run",
                    [&family, flags](Run& run) { Train(run, family, *flags)(); },
                    Program::Uses::kernels_and_pictures),
                family);
}

}  // namespace pop
