// Where the time goes, operation by operation. It needs no profiler and no special rights.
#pragma once

#include <string>
#include <vector>

#include "common/context.hpp"

namespace pop {

double seconds_now();  // on the host's clock, from an arbitrary start

// Collects the spans of a context for as long as it lives.
class Profile {
 public:
  struct Entry {
    std::string name;  // with those of the spans around it: "mlp/matmul"
    int depth = 0;
    int calls = 0;
    double milliseconds = 0;  // of all its calls, inner spans included
  };

  explicit Profile(Context& context);
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;
  ~Profile();

  const std::vector<Entry>& entries();  // in order of first use; waits for the GPU

 private:
  friend class Span;
  struct Call {
    size_t entry;
    double started;  // on the host
    runtime::Event start, stop;
  };
  void begin(const char* name);
  void end();

  Context& context_;
  std::vector<Entry> entries_;
  std::vector<Call> open_, in_flight_;
};

// Names the work between its construction and the end of its scope, for a Profile and for Nsight.
class Span {
 public:
  Span(Context& context, const char* name);
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span();

 private:
  Context& context_;
};

}  // namespace pop
