// nvcc unrolls a loop whole if it knows the number of trips, and otherwise a few trips at a time.
// Within what is unrolled the counter is a constant, or a variable plus a constant.
#pragma once

#include "tools/emulator/predict/code/operations.hpp"

namespace pop_emulator::profiler {

class Loops {
 public:
  explicit Loops(Graph& graph) : graph_(graph) {}

  // `depth` is that of the calls, and `now` counts the writes to variables.
  void arrive(Pc pc, size_t depth);
  void go_round(Pc head, Pc tail, size_t depth, uint32_t now, int64_t most_trips);

  // Returns false for a test that unrolling takes away.
  bool needs_test(Pc one_way, Pc other_way, size_t depth, Value condition, const Flags& compared);

  // Was a variable written in an earlier turn of a loop, so that its value is not known?
  bool is_carried(uint32_t written_at) const;

 private:
  struct Loop {
    Pc head, tail;
    size_t depth;
    uint32_t began_at, turned_at;
    NodeId trip_begin;
    int trips = 0, unrolled = 1;
    bool is_wide = false;    // its counter has 64 bits
    bool counted = false;    // in this trip, a test for its end was constant
    bool irregular = false;  // its end depends on data, or its counter does not move by a constant
  };

  int trips_to_unroll(const Loop& loop) const;

  Graph& graph_;
  std::vector<Loop> open_;
  Table last_terms_;  // of each test
};

}  // namespace pop_emulator::profiler
