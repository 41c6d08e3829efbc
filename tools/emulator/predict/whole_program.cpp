// Linked into a stand-alone program by ./course profile, this makes all of its run one job.
#include <cxxabi.h>

#include <cstdio>
#include <cstdlib>

#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/predict/job.hpp"
#include "tools/emulator/predict/message.hpp"

namespace pop_emulator::profiler {
namespace {

Order& order() {
  static Order& only = *new Order;
  return only;
}

// nvcc mangles the names of what is private to a file in its own way.
std::string demangled(const std::string& symbol) {
  char* const text = abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr);
  std::string name = text ? text : symbol;
  free(text);
  for (size_t at; (at = name.find("_INTERNAL_")) != name.npos;)
    name.erase(at, name.find("::", at) + 2 - at);
  return name;
}

const CompiledKernel* find_compiled(const std::string& symbol) {
  const std::string name = demangled(symbol);
  for (const CompiledKernel& kernel : order().kernels) {
    if (demangled(kernel.symbol) == name) return &kernel;
  }
  return nullptr;
}

void hand_over() {
  Profile profile = end_job();
  Message message;
  message(profile);
  if (FILE* file = fopen((std::string(getenv(order_variable)) + ".profile").c_str(), "wb")) {
    fwrite(message.bytes.data(), 1, message.bytes.size(), file);
    fclose(file);
  }
}

bool start() {
  FILE* const file = getenv(order_variable) ? fopen(getenv(order_variable), "rb") : nullptr;
  if (!file) return false;
  std::string bytes;
  for (int byte; (byte = fgetc(file)) != EOF;) bytes += static_cast<char>(byte);
  fclose(file);
  Message{bytes}(order());

  PredictOptions options;
  options.lines = options.whole_program = true;
  options.effort = 4'000'000;
  if (!order().kernels.empty()) options.compiled = find_compiled;
  begin_predicting(order().gpu);
  begin_job(options);
  before_stopping = hand_over;
  return atexit(hand_over) == 0;
}

}  // namespace
}  // namespace pop_emulator::profiler

extern "C" const bool pop_emulator_profiles = pop_emulator::profiler::start();
