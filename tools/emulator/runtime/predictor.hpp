// While a predictor is in place, the runtime hands it all work, and imitates its GPU.
#pragma once

#include "tools/emulator/runtime/streams.hpp"
#include "tools/emulator/runtime/tracer.hpp"

namespace pop_emulator {

class Predictor {
 public:
  // Each of these follows an enqueue() in the stream.
  virtual cudaError_t launch(const Launch& launch, const Stream& stream) = 0;
  virtual void work_begins(const char* name, const Stream& stream) = 0;

  virtual void work_touches(const Span& span, bool writes) = 0;
  virtual void work_multiplies(Factors type, double flops) = 0;
  virtual void graph_begins() = 0;
  virtual void graph_ends() = 0;

  virtual double ms_between(const Progress& start, const Progress& stop) = 0;
  virtual void describe(cudaDeviceProp& properties) const = 0;
  virtual int blocks_per_sm(const void* kernel, int threads, size_t dynamic_bytes) const = 0;

  Model model{};
  size_t memory_bytes = 0;

 protected:
  ~Predictor() = default;
};

extern Predictor* predictor;

}  // namespace pop_emulator
