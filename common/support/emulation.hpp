// What a program can ask the emulator. gpu/emulation.cu answers in the checked programs; anywhere
// else there are no findings and no counts.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace pop {

struct Counts {
  int64_t sectors = 0;         // of 32 bytes, moved to and from global memory
  int64_t fewest_sectors = 0;  // that the same requests would take if perfectly coalesced
  int64_t bank_conflicts = 0;  // extra passes over shared memory
  int64_t atomics = 0;
  int64_t barriers = 0;
};

struct LineCounts : Counts {
  std::string file;
  int line = 0;
};

struct KernelCounts : Counts {  // summed over its launches
  std::string kernel;
  int64_t launches = 0;
  std::vector<LineCounts> lines;
  std::string picture;  // SVG: which thread touched which address in its first block
};

struct PredictedGpu {
  std::string name;
  bool calibrated = false;
};

struct Prediction {
  double milliseconds = 0;
  std::string bound;  // that takes the most of it: "DRAM"
};

namespace emulation {

// From here on, the emulated GPU has the limits of the newest of sm_75, sm_80 and sm_90 that is no
// newer than this.
void imitate(int architecture);

int findings();  // so far; each was explained on stderr when it was found

std::vector<const void*> checked_kernels();  // so far: an address in the code of each

// Runs the job and returns what each of its kernels did, in order of first launch.
std::vector<KernelCounts> count(const std::function<void()>& job);

// Runs a job that is wrong on purpose. Returns its findings, which are not printed or held against
// the program.
std::vector<std::string> provoke(const std::function<void()>& job);

// Runs the job's kernels without the checker, as quickly as this program can.
void unchecked(const std::function<void()>& job);

// From here on the GPU is that one, by its name or its file. Launches and large copies then do
// nothing, but within predict(). Throws InputError. Both are in tools/emulator/predict/.
PredictedGpu predict_for(const std::string& gpu);
Prediction predict(const std::function<void()>& job);

enum class Predicting { no, between_jobs, in_a_job };
inline Predicting predicting = Predicting::no;

// Whether a copy or a fill only sets a predicted job up, and can be left out. The first megabytes
// are not, since a kernel's branches may depend on them.
inline bool leaves_out(int64_t bytes) {
  static int64_t moved = 0;
  return predicting == Predicting::between_jobs && bytes >= 1 << 20 && (moved += bytes) > 64 << 20;
}

}  // namespace emulation
}  // namespace pop
