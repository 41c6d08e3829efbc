// What CUB's device-wide algorithms share. Each is a plain loop that runs as work in its stream.
#pragma once

#include "../library_call.h"
#include "iterators.h"

namespace cub::detail {

constexpr size_t temporary_bytes = 256;  // of every algorithm, though a GPU's needs grow

struct DeviceCall {
  const char* name;
  void* storage;
  size_t& bytes;
  long long items;
  cudaStream_t stream;

  template <class Iterator>
  bool accepts(const Iterator& iterator) const {
    if constexpr (std::is_pointer_v<Iterator>) {
      return (items == 0 && !iterator) ||
             pop_emulator::accept_device_pointer("cub", name, iterator);
    }
    return true;
  }

  template <class Body, class... Iterators>
  cudaError_t operator()(Body body, const Iterators&... iterators) const {
    struct Job : pop_emulator::LibraryJob {
      Job(Body body, void* storage) : body(body), storage(static_cast<char*>(storage)) {}
      void run() override {
        storage[0] = storage[temporary_bytes - 1] = 0;  // so that two streams cannot share it
        body();
      }
      Body body;
      char* storage;
    };
    if (!storage) return bytes = temporary_bytes, cudaSuccess;
    if (!pop_emulator::accept_temporary_storage(name, storage, bytes, temporary_bytes) ||
        !(accepts(iterators) && ...)) {
      return cudaErrorInvalidValue;
    }
    return pop_emulator::submit_library_job("cub", name, stream, new Job(body, storage));
  }
};

// The type of an output's elements, unless it has none.
template <class Output, class Input>
using OutputValue = std::conditional_t<std::is_void_v<Value<Output>>, Value<Input>, Value<Output>>;

template <class Op, class A, class B>
using Accumulator = std::decay_t<std::invoke_result_t<Op&, A&, B&>>;

template <class Iterator>
Value<Iterator> element(Iterator iterator, long long i) {
  return iterator[i];
}

}  // namespace cub::detail
