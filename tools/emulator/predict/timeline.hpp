// When does each piece of work start and end? It waits for the host to ask for it, for the work
// that its stream comes after, and for the engine that does it: the SMs, or one for each direction
// of a copy. The host's own code is taken to need no time.
#pragma once

#include "tools/emulator/predict/profile.hpp"
#include "tools/emulator/runtime/streams.hpp"

namespace pop_emulator::profiler {

struct Slot {  // a place in a stream, as it was when the host made the call
  uint64_t stream_id;
  Mark mark;
  Progress after, awaited_by_host;

  explicit Slot(const Stream& stream)
      : stream_id(stream.id),
        mark(stream.last),
        after(stream.after),
        awaited_by_host(host_progress()) {}
};

class Timeline {
 public:
  explicit Timeline(const GpuFigures& gpu) : gpu_(gpu) {}

  // It takes `ms`, and for `busy_ms` of those it leaves no room for other work on its engine.
  void add(Activity activity, const Slot& slot, double ms, double busy_ms);
  void graph_begins();
  void graph_ends() { --graphs_; }

  double ms_between(const Progress& start, const Progress& stop) const;
  void finish(Profile& profile);

 private:
  struct End {
    uint64_t serial;
    double ms;
  };

  double end_of(const Progress& progress) const;
  void let_host_wait(const Progress& awaited);

  const GpuFigures& gpu_;
  std::vector<Activity> activities_;
  std::vector<std::vector<End>> ends_;  // by the stream's number
  std::vector<uint64_t> stream_ids_;
  double host_ = 0, awaited_ = 0, last_end_ = 0;
  double engines_[3] = {};  // when each is free
  int graphs_ = 0, last_kernel_ = -1;
};

}  // namespace pop_emulator::profiler
