// What a program can ask of the emulator that it could not ask of a GPU. All of it is about the
// checker: in a program built without, jobs simply run, and there are no findings and no counts.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace pop_emulator {

struct SourceLine {
  std::string file;
  int line = 0;
};

struct Evidence : SourceLine {
  std::string what;  // "thread (3,0,0) writes tile[3]"
};

struct Finding {
  std::string kind;  // "race": also the section of the reference page that explains it
  std::string title;
  std::string kernel;  // empty if the host is at fault
  std::vector<Evidence> evidence;
  std::string explanation;
  std::string text;  // all of the above, as it is printed
};

struct Counts {
  int64_t loads = 0, stores = 0;  // in global memory, by single threads
  int64_t sectors = 0;            // of 32 bytes, that the warps' requests to global memory touch
  int64_t fewest_sectors = 0;     // that would hold the same bytes
  int64_t bank_conflicts = 0;     // extra passes over shared memory
  int64_t atomics = 0;            // by single threads
  int64_t barriers = 0;           // by whole blocks
  int64_t shared_loads = 0;       // by single threads

  int64_t tensor_multiply_adds = 0;  // by wmma, mma and wgmma
  int64_t wgmma_multiply_adds = 0;
  int64_t overlapped_multiply_adds = 0;  // by wmma and mma, while a cp.async is under way
  int64_t cp_async_bytes = 0, tma_bytes = 0, ldmatrix_bytes = 0;  // that they load

  Counts& operator+=(const Counts& more) {
    loads += more.loads;
    stores += more.stores;
    sectors += more.sectors;
    fewest_sectors += more.fewest_sectors;
    bank_conflicts += more.bank_conflicts;
    atomics += more.atomics;
    barriers += more.barriers;
    shared_loads += more.shared_loads;
    tensor_multiply_adds += more.tensor_multiply_adds;
    wgmma_multiply_adds += more.wgmma_multiply_adds;
    overlapped_multiply_adds += more.overlapped_multiply_adds;
    cp_async_bytes += more.cp_async_bytes;
    tma_bytes += more.tma_bytes;
    ldmatrix_bytes += more.ldmatrix_bytes;
    return *this;
  }
};

struct LineCounts : SourceLine, Counts {};

struct KernelCounts : Counts {  // summed over its launches
  std::string kernel;
  int64_t launches = 0;
  std::vector<LineCounts> lines;
  std::string picture;  // SVG: which thread touched which address in its first block
};

enum class Order { forward, reverse, shuffled };
constexpr const char* order_names[] = {"forward", "reverse", "shuffled"};

struct Options {
  bool check = true;
  Order order = Order::forward;  // of the blocks in a grid, and of the threads in a block
  uint64_t seed = 1;             // of the shuffled order
  int architecture = 75;         // the compute capability whose limits hold: 75, 80 or 90

  // For one block; a step is a stretch of code without a branch. With 0, a loop is endless only if
  // it is seen to get nowhere.
  int64_t step_budget = 50'000'000;

  // Nominal seconds of checking, after which only a sample of blocks is checked. 0 for no limit.
  double check_budget = 0;

  // For a program that may start no other. Given addresses in the program, in hex with a space
  // before each, it returns what `addr2line -a -i` prints for them.
  std::string (*addr2line)(const std::string& addresses) = nullptr;
};

Options& options();  // changes take effect at the next launch

int findings_printed();
std::vector<const void*> checked_kernels();  // so far: an address in the code of each

// Runs the job, and returns its findings instead of printing them. A fault that stops the
// emulated GPU is forgotten afterwards.
std::vector<Finding> collect_findings(const std::function<void()>& job);

// Runs the job, and returns what each of its kernels did, in order of first launch.
std::vector<KernelCounts> count(const std::function<void()>& job);

struct Writer : SourceLine {
  std::string kernel;
  std::string thread;  // "thread (3,0,0) of block (1,0,0)"
};

// The last thread that wrote to this address in device memory, unless the host did so since.
std::optional<Writer> last_writer(const void* address);

}  // namespace pop_emulator
