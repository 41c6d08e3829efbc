// The folder that a run writes its checkpoints to. While this object lives, no other run can.
//
// A run that is to replace another saves in FOLDER/replacement.unfinished, and takes the other's
// place only when it has reached its last step. Whatever stops it before, the earlier model stays.
#pragma once

#include <optional>

#include "common/support/files.hpp"
#include "llm/checkpoint/checkpoint.hpp"

namespace pop {

class RunFolder {
 public:
  explicit RunFolder(const std::string& folder);  // makes it if need be
  ~RunFolder();

  // The checkpoint that --resume goes on from: an unfinished replacement comes first.
  static std::string to_resume(const std::string& folder);

  // For a new run, whose config has its notes. `overwrite` lets it replace an earlier run's files,
  // and no others. With the text of an `adapter_config`, the folder is a LoRA adapter's.
  void start(Json config, const Tokenizer& tokenizer, bool overwrite, const Paths& inputs,
             const std::string& adapter_config = "");
  void resume(const Checkpoint& checkpoint);

  void save(int64_t step, const Parameters& parameters, const std::vector<NamedState>& optimizer,
            const std::string& settings);
  void save_weights(const Parameters& parameters);  // of a model that no run goes on with
  void finish();                                    // the run has reached its last step
  void diverged();                                  // and never will

  // The best weights so far are a model of their own, in a folder inside this one.
  void save_best(int64_t step, const Parameters& parameters);
  bool has_best() const;
  void remove_best();

  const std::string& path() const { return folder_.path(); }
  bool replacing() const { return replacement_.has_value(); }
  const std::string& own_path() const { return replacing() ? replacement_->path() : path(); }
  std::string best_path() const { return own_path() + "/" + best_; }
  std::string log_path() const;
  std::optional<int64_t> saved_step() const { return saved_step_; }

 private:
  NewFolder& own() { return replacing() ? *replacement_ : folder_; }
  Metadata metadata(int64_t step, const std::vector<NamedTensor>& tensors) const;
  void remove_leftovers();

  NewFolder folder_;
  std::optional<NewFolder> replacement_;
  std::string best_, run_id_;
  std::optional<int64_t> saved_step_;
};

}  // namespace pop
