// A launcher, such as mpirun or Slurm's srun, starts the same program several times, and tells each
// process its place through environment variables.
#pragma once

namespace pop::parallel {

struct Place {
  int rank = 0, ranks = 1;
  int local_rank = 0, local_ranks = 1;  // among those on this machine
};

Place place_from_environment();

// Sets what mpirun needs to run so many ranks on this machine, unless the user has set it.
void prepare_local_launch(int ranks);

// Has mpirun start the same command line `ranks` times, here, and ends as that does.
[[noreturn]] void relaunch(int ranks, char** argv);

// In a rank that relaunch() has started, Ctrl-C then does what it does to a single process.
void hear_ctrl_c();

}  // namespace pop::parallel
