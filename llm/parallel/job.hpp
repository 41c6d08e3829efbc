// This process as one of the ranks of a job: which GPU it takes, who speaks, how the ranks are
// joined, and how they all end when one fails. A process that runs alone never starts MPI.
#pragma once

#include <map>
#include <optional>

#include "llm/commands/commands.hpp"
#include "llm/parallel/libraries.hpp"

namespace pop::parallel {

class Job : public Launcher {
 public:
  explicit Job(Program& program);

  void allow_train(Flags& flags) override { allow("train", flags); }
  Ranks join(Output& output, const Context& context, bool sharded) override;

  // Lets a command run on several ranks, and gives it --ranks and --rank-timeout. `by_default` says
  // how many ranks it takes if neither a flag nor a launcher does, given whether it may use a GPU.
  void allow(const std::string& command, Flags& flags,
             std::function<int(bool on_gpu)> by_default = nullptr);

  int rank() const { return place_.rank; }
  int ranks() const { return place_.ranks; }

  // These need more than one rank, and all ranks must call them.
  Communicator& hosts();  // for small values on the CPU
  int ranks_on_device(const Context& context);
  Communicator* communicator(Output& output, const Context& context,
                             int ranks);  // of the first so many; else null

 private:
  void take_place(const std::string& command, bool planning, DeviceFlags& device,
                  OutputSettings& output);
  std::string on_error(const std::string& message);
  void finish(int status);
  void prepare_to_share_gpus(Output& output);

  Program& program_;
  Place place_ = place_from_environment();
  std::map<std::string, std::function<int(bool)>> commands_;
  std::optional<int> asked_ranks_;
  int ranks_on_paper_ = 0;  // of `train --plan --ranks N`
  double timeout_seconds_ = 600;
  bool failed_alone_ = false, sharing_gpus_ = false, mpi_tried_ = false;

  std::optional<Watchdog> watchdog_;
  std::unique_ptr<Mpi> mpi_;
  std::vector<std::unique_ptr<Communicator>> communicators_;  // the first is hosts()
};

int visible_gpus();  // 0 in a program that was built without nvcc

}  // namespace pop::parallel
