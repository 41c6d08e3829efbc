// `train`: a new model, the fine-tuning of a stored one, or the rest of a run that was stopped.
#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "llm/commands/before_and_after.hpp"
#include "llm/commands/stored_model.hpp"
#include "llm/commands/train_settings.hpp"
#include "llm/commands/training_run.hpp"
#include "llm/data/bytes.hpp"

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

std::string absolute(const std::string& path) {
  std::error_code absent;
  const std::filesystem::path resolved = std::filesystem::canonical(path, absent);
  return absent ? std::filesystem::absolute(path) : resolved;
}

class Train {
 public:
  Train(Run& run, const Toolkit& kit, const TrainFlags& flags)
      : run_(run), kit_(kit), flags_(flags), context_(&run.context()) {}

  void operator()() {
    choose_settings();
    refuse_idle_flags();
    if (saved_ && saves() && !flags_.plan) folder_.emplace(flags_.resume);
    if (saved_ && flags_.data.empty() && is_pipe(settings_.data)) {
      throw InputError("the run in ", flags_.resume,
                       " read its data from a pipe: give the same again, with --data");
    }
    Corpus corpus(run_, settings_.data, settings_.reading);
    choose_context(corpus);
    choose_model(corpus);
    if (settings_.training.optimizer == "muon") {
      muon_ = make_muon(*context_, settings_.training, settings_.muon, architecture_.role);
    }
    if (stored_) frozen_ = stored_->frozen_size();
    if (flags_.plan) {
      const int64_t length =
          conversations_ ? open_data(corpus).training->length() : settings_.sizes.context;
      return show_plan(run_, *context_, *model_, settings_.training, length, options(), ranks_,
                       frozen_);
    }

    const Dataset dataset = open_data(corpus);
    if (dataset.tokenizer) tokenizer_ = dataset.tokenizer.get();
    expect_one_run(dataset);
    const PeakMemory peak(*context_);
    if (stored_) stored_->load_frozen();
    parallel::ParallelTrainer trainer(*context_, *model_, settings_.training, *dataset.training,
                                      options(), ranks_);
    TrainingRun training(run_, *context_, trainer, dataset, folder_, plan(trainer, dataset));
    if (saved_ && folder_) folder_->resume(stored_->checkpoint);
    if (saved_) training.recall_best();
    if (stored_) stored_->load_weights();
    if (saved_) stored_->checkpoint.load_state(model_->parameters, trainer.memory().group);
    if (saved_) training.recall_loss_scale(*saved_);
    introduce(trainer, dataset);

    // Only now that all the input has proved good does anything appear on the disk.
    if (saves() && !saved_) start_folder(dataset);
    if (ended_on_a_candidate(trainer)) training.offer_best();
    if (folder_) training.history.log_to(folder_->log_path(), trainer.steps());
    if (fine_tuning()) show_state("before", training.validate(), dataset);
    const bool finished = training.train();
    run_.record("peak_memory_bytes", peak.bytes());
    run_.record("steady_memory_bytes", peak.steady_bytes());
    training.show_speed();
    training.show_loss_scale();
    conclude(trainer, training, dataset, finished);
    if (folder_) say_what_next(trainer, finished);
  }

 private:
  bool fine_tuning() const { return stored_ && !saved_; }
  bool saves() const { return ranks_.rank == 0; }
  int64_t last_step() const {
    return std::min(settings_.training.steps, flags_.stop_after.value_or(INT64_MAX));
  }
  int64_t eval_every() const {
    return settings_.eval_every > 0 ? settings_.eval_every : (settings_.training.steps + 9) / 10;
  }

  // The step at which a run stops is not offered as the best. It is when the run goes on, if a
  // validation was due there, or if it was the last one.
  bool ended_on_a_candidate(const Trainer& trainer) const {
    const int64_t step = trainer.steps();
    return saved_ && step < last_step() &&
           (step % eval_every() == 0 || step == TrainSettings::from(*saved_).training.steps);
  }

  void choose_settings() {
    if (!flags_.resume.empty()) {
      choose_resuming();
    } else if (!flags_.model.empty()) {
      choose_fine_tuning();
    } else {
      settings_ = flags_.for_new_run(architecture_, run_.given("--merges"));
    }
    settings_.allow_special = kit_.data->allow_special;
    if (kit_.launcher) ranks_ = kit_.launcher->join(run_, *context_, settings_.shard_optimizer);
  }

  void choose_resuming() {
    if (!flags_.out.empty() && absolute(flags_.out) != absolute(flags_.resume)) {
      throw InputError("--resume goes on in its own folder, so it cannot take another --out");
    }
    if (!flags_.model.empty()) throw InputError("give either --resume or --model, not both");
    if (!flags_.plan && is_being_written(flags_.resume)) {
      throw InputError("the run in ", flags_.resume,
                       " is still running: wait for it to end, or stop it first");
    }
    settle_folder(flags_.resume);
    const std::string folder = RunFolder::to_resume(flags_.resume);
    saved_ = Checkpoint(folder).settings();
    settings_ = flags_.for_resuming(TrainSettings::from(*saved_));
    if (kit_.data->allow_special && !settings_.allow_special) {
      throw InputError("the run that --resume goes on with began without --allow-special: leave ",
                       "the flag out, or start a new run from its weights with --model");
    }
    kit_.data->allow_special = settings_.allow_special;
    context_ = &resumed_context_.emplace(resumed_settings(run_, *saved_));
    std::optional<double> dropout;  // a whole model's config has it, and an adapter's base does not
    if (settings_.lora) dropout = settings_.sizes.dropout;
    stored_.emplace(run_, *context_, kit_, folder, dropout, settings_.recompute, settings_.lora);
    if (stored_->maths.edited() && !stored_->checkpoint.notes()["probe"]) {
      throw InputError("the run in ", flags_.resume, " would go on with an edited model: undo the ",
                       "edit, or start a new run from its weights with --model");
    }
  }

  void choose_fine_tuning() {
    const std::string folder = find_model(architecture_, flags_.model);
    if (!flags_.out.empty() && absolute(flags_.out) == absolute(folder)) {
      throw InputError("--out is the folder of --model, which would be lost: choose another");
    }
    settings_ = flags_.for_fine_tuning(architecture_);
    stored_.emplace(run_, *context_, kit_, folder, settings_.sizes.dropout, settings_.recompute,
                    settings_.lora);
    if (const int64_t window = stored_->model->window(); window > 0 && !run_.given("--context")) {
      settings_.sizes.context = std::min(settings_.sizes.context, window);
    }
    settings_.tokenizer = stored_->tokenizer->kind();
    if (!flags_.tokenizer.empty() && flags_.tokenizer != settings_.tokenizer) {
      throw InputError("--tokenizer is ", settings_.tokenizer, " for the model in ", folder);
    }
  }

  void refuse_idle_flags() const {
    if (flags_.plan) run_.refuse({"--profile", "--figures"}, "with --plan, which does not train");
    if (flags_.out.empty()) run_.refuse({"--overwrite"}, "without --out");
    if (ranks_.count == 1) run_.refuse({"--shard-optimizer"}, "in one process, without --ranks");
    if (saved_)
      return run_.refuse({"--overwrite"}, "with --resume");  // others may repeat the run's

    if (settings_.training.optimizer == "sgd") {
      run_.refuse({"--weight-decay", "--beta1", "--beta2", "--epsilon"}, "with --optimizer sgd");
    }
    if (settings_.training.optimizer != "muon") {
      run_.refuse({"--muon-lr", "--muon-momentum", "--embedding-lr"}, "without --optimizer muon");
    }
    if (settings_.lora) run_.refuse({"--embedding-lr"}, "with --lora, which freezes the embedding");
    if (settings_.training.final_lr_share == 1) {
      run_.refuse({"--schedule-steps", "--cooldown-share"}, "while --final-lr-share is 1");
    }
    if (stored_) return;
    const std::string tokenizer = "with --tokenizer " + settings_.tokenizer;
    run_.refuse({settings_.tokenizer == "gpt2" ? "--vocab-size" : "--merges"}, tokenizer);
  }

  // A sequence is only as long as the longest conversation, so the limit can be generous. The plan
  // of a new model reads no data.
  void choose_context(Corpus& corpus) {
    conversations_ = (stored_ || !flags_.plan) && kit_.tunes_on(corpus);
    if (!conversations_ || !fine_tuning() || run_.given("--context")) return;
    settings_.sizes.context = std::min<int64_t>(stored_->model->window(), 1024);
  }

  void choose_model(Corpus& corpus) {
    if (!stored_) {
      if (conversations_ && settings_.tokenizer != "gpt2") {
        throw InputError(corpus.name(), " holds conversations. Name a model to tune with --model, ",
                         "a new model's tokenizer with --merges, or one column with --key");
      }
      if (settings_.tokenizer != "gpt2" && kit_.data->holds_tokens(corpus)) {
        run_.refuse({"--tokenizer", "--vocab-size"}, "on shards, which hold tokens already");
      }
      std::optional<int64_t> vocabulary;
      if (flags_.plan) vocabulary = kit_.data->fixed_vocabulary(settings_.tokenizer);
      if (!vocabulary) {
        new_tokenizer_ =
            kit_.data->make_tokenizer(settings_.tokenizer, settings_.vocab_size, corpus);
        vocabulary = new_tokenizer_->vocabulary_size();
      }
      config_ = architecture_.new_config(settings_.sizes, *vocabulary);
      new_model_ = architecture_.make_model(*context_, *config_, settings_.recompute);
    }
    if (stored_) config_ = stored_->config;
    model_ = stored_ ? stored_->model.get() : new_model_.get();
    tokenizer_ = stored_ ? stored_->tokenizer.get() : new_tokenizer_.get();
    expect_context_fits(*model_, settings_.sizes.context);
  }

  Dataset open_data(Corpus& corpus) {
    Dataset dataset = kit_.open_data(
        corpus, *tokenizer_, {settings_.sizes.context, context_->seed(), settings_.by_sentence});
    if (saved_ && (*saved_)["data_fingerprint"].text() != concat(dataset.fingerprint)) {
      throw InputError(corpus.name(), " is not the data that the run in ", flags_.resume,
                       " was trained on. To train its model on other data, use --model");
    }
    if (fine_tuning()) expect_mostly_known(dataset.unknown_share, corpus.name());
    const bool piped = !corpus.is_story() && is_pipe(corpus.path());
    const bool by_name = corpus.is_story() || (!piped && !path_exists(corpus.name()));
    public_name_ = by_name ? corpus.name() : "";
    if (!corpus.is_story()) settings_.data = piped ? "-" : absolute(corpus.path());
    return dataset;
  }

  // Each rank has read its own command line and files, perhaps on another machine.
  void expect_one_run(const Dataset& dataset) {
    Json settings = settings_.to_json();
    settings.update({{"data", ""}, {"step", options().first_step}, {"config", config_->value()}});
    add_context_settings(settings, *context_);
    ranks_.expect_same("data", concat(dataset.fingerprint));
    ranks_.expect_same("settings", dumped(settings));
  }

  TrainerOptions options() const {
    TrainerOptions options;
    options.micro_batch = settings_.micro_batch;
    options.initialise = !stored_ || settings_.lora;
    if (muon_) options.optimizer = &*muon_;
    options.first_step = saved_ ? stored_->checkpoint.step() : 0;
    if (flags_.memory_limit) options.memory_limit = (*flags_.memory_limit << 20) - frozen_.bytes;
    if (flags_.memory_limit && options.memory_limit <= 0) {
      throw InputError("the frozen weights alone take ", in_bytes(frozen_.bytes),
                       ": raise --memory-limit");
    }
    if (options.first_step > settings_.training.steps) {
      throw InputError("--steps is ", settings_.training.steps, ", and the run is at ",
                       options.first_step);
    }
    return options;
  }

  Json whole_config() const {
    if (stored_) return stored_->config_to_save();
    Json config = config_->value();
    Maths(architecture_, *context_).sign(config);
    return config;
  }

  void start_folder(const Dataset& dataset) {
    Json config = whole_config();
    Json& notes = config[checkpoint_names::notes];  // what `eval` needs to cut a text as we do
    notes["by_sentence"] = settings_.by_sentence;
    notes["context"] = settings_.sizes.context;
    notes["data_fingerprint"] = concat(dataset.fingerprint);
    save_reading(notes, settings_.reading);
    if (!public_name_.empty()) notes["data"] = public_name_;
    if (tokenizer_->allows_special()) notes["allow_special"] = true;
    std::string run = concat(context_->seed(), ' ', dataset.fingerprint,
                             dumped(settings_.what_is_learned()), dumped(config_->value()));
    if (config["model_type"] != config_->value()["model_type"]) run += dumped(notes["probe"]);
    std::string adapter;
    if (settings_.lora) {
      notes["base_fingerprint"] = concat(stored_->weights_fingerprint());
      run += dumped(notes["base_fingerprint"]);
      adapter = adapter_config(stored_->whole().folder(), *settings_.lora, stored_->maths.edited());
    }
    notes["run_id"] = concat(fingerprint(run));

    Paths inputs = run_.inputs();
    for (const std::string& file : stored_ ? stored_->files() : Paths()) inputs.push_back(file);
    folder_.emplace(flags_.out.empty() ? new_run_folder(architecture_, settings_.name)
                                       : flags_.out);
    folder_->start(config, *tokenizer_, flags_.overwrite, inputs, adapter);
  }

  RunPlan plan(const Trainer& trainer, const Dataset& dataset) {
    RunPlan plan;
    plan.last_step = last_step();
    plan.eval_every = eval_every();
    plan.save_every = settings_.save_every;
    if (flags_.profile) {
      plan.profiled_steps = std::clamp<int64_t>((plan.last_step - trainer.steps()) / 2, 1, 10);
    }

    // Sums round differently when a batch is split differently, so a resumed run keeps the split.
    settings_.micro_batch = trainer.shape().micro_batch;
    Json settings = settings_.to_json();
    settings["data_fingerprint"] = concat(dataset.fingerprint);
    add_context_settings(settings, *context_);
    plan.settings = dumped(settings);
    return plan;
  }

  std::string learning_rates() const {
    const TrainingConfig& config = settings_.training;
    if (!muon_) return concat(config.optimizer, " at ", config.lr);
    const MuonConfig muon = settings_.muon.given(config.lr);
    if (settings_.lora) return concat("muon at ", muon.lr);
    return concat("muon at ", muon.lr, ", with adamw at ", muon.embedding_lr,
                  " for embeddings and ", config.lr, " for the rest");
  }

  void introduce(const Trainer& trainer, const Dataset& dataset) {
    const TrainingConfig& config = settings_.training;
    const StepShape& shape = trainer.shape();
    run_.say(dataset.description);
    run_.say(with_commas(model_->parameters.count()), " parameters, a vocabulary of ",
             with_commas(tokenizer_->vocabulary_size()), "; ", with_commas(config.steps),
             " steps of ", config.batch, " × ", shape.length, " tokens, ", learning_rates());
    if (settings_.lora) {
      run_.say("They are a LoRA adapter of rank ", *settings_.lora, ", beside ",
               with_commas(frozen_.count), " that are frozen.");
      run_.record("frozen_parameters", frozen_.count);
    }
    const int64_t bytes = frozen_.bytes + trainer.memory().plan.total();
    if (shape.micro_batch < shape.sequences) {
      run_.say("Each step takes ", shape.sequences / shape.micro_batch, " micro-batches of ",
               shape.micro_batch, ", in ", in_bytes(bytes), " of memory.");
    }
    if (trainer.steps() >= last_step()) {
      run_.say("The run is at step ", trainer.steps(), " already. To train it further, raise ",
               trainer.steps() < config.steps ? "--stop-after" : "--steps", ".");
    } else if (saved_) {
      run_.say("Resuming after step ", trainer.steps(), " on ", context_->describe(), ".");
    }
    if (saved_ && folder_ && folder_->replacing()) {
      run_.say("This is the run in ", folder_->own_path(),
               ", which replaces the earlier model when it is done.");
    }
    run_.record("hardware", context_->describe());
    run_.record("ranks", ranks_.count);
    run_.record("parameters", model_->parameters.count());
    run_.record("micro_batch", shape.micro_batch);
    run_.record("planned_memory_bytes", bytes);
  }

  void show_state(const std::string& when, double loss, const Dataset& dataset) {
    const auto show = conversations_ ? show_answers : show_sample;
    show(run_, *context_, {when, loss, *model_, *tokenizer_}, dataset);
  }

  void conclude(const Trainer& trainer, TrainingRun& training, const Dataset& dataset,
                bool finished) {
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
      better_ = training.better_than(loss);
    }
    if (run_.wants_pictures()) run_.show(training.history.figure(dataset));
    if (!folder_ || !finished) return;
    if (!better_ && trainer.steps() == settings_.training.steps) folder_->remove_best();
    folder_->finish();
  }

  void say_what_next(const Trainer& trainer, bool finished) {
    const std::string course = concat("  ./course run ", architecture_.stage);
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
    if (trainer.steps() < settings_.training.steps || folder_->replacing()) {
      run_.say(course, " train --resume ", quoted(folder_->path()));
    }
    const std::string model = quoted(better_ ? folder_->best_path() : folder_->own_path());
    run_.say(course, conversations_ ? " chat" : " sample", " --model ", model);
    if (settings_.lora) run_.say(course, " merge --model ", model);
  }

  Run& run_;
  const Toolkit& kit_;
  const Architecture& architecture_ = kit_.architecture;
  const TrainFlags& flags_;
  std::optional<Context> resumed_context_;
  Context* context_;
  parallel::Ranks ranks_;
  TrainSettings settings_;
  std::optional<JsonField> saved_;     // the settings of a run that is resumed
  std::optional<StoredModel> stored_;  // the model to resume or to fine-tune
  std::optional<JsonField> config_;    // of either kind of model
  std::unique_ptr<Model> new_model_;
  std::unique_ptr<Tokenizer> new_tokenizer_;
  std::optional<Optimizer> muon_;
  Frozen frozen_;
  bool conversations_ = false;
  Model* model_ = nullptr;
  const Tokenizer* tokenizer_ = nullptr;
  std::string public_name_;  // of the data, if it is the story or a download
  std::optional<RunFolder> folder_;
  std::optional<TrainingRun::Best> better_;
};

}  // namespace

void add_train_command(Program& program, const Toolkit& kit) {
  const auto flags = std::make_shared<TrainFlags>();
  flags->add_to(program.command(
                    "train", "Train a model, fine-tune one, or resume a run",
                    [&kit, flags](Run& run) { Train(run, kit, *flags)(); },
                    Program::Uses::kernels_and_pictures),
                kit);
}

}  // namespace pop
