// A gang's writes to global memory, so that it can be undone: see rehearsal.hpp.
#pragma once

#include <cuda_runtime.h>

namespace pop_emulator {

struct LoggedWrite {
  char* address;
  const void* pc;
  size_t size;
  uint64_t bytes;
};

struct WriteLog {
  static constexpr size_t most = 1 << 20;
  size_t count;
  LoggedWrite writes[most];

  POP_INLINE void add(const char* address, size_t size, const void* pc) {  // before the write
    for (size_t at = 0; at < size && count < most; at += 8) {
      LoggedWrite& write = writes[count++];
      write = {const_cast<char*>(address) + at, pc, size - at < 8 ? size - at : 8, 0};
      memcpy(&write.bytes, write.address, 8);  // every allocation has margins
    }
  }
};

extern WriteLog write_log;

}  // namespace pop_emulator
