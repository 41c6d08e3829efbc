// The copies that only PTX has words for. include/emulator/bulk_copies.h has the others.
#pragma once

#include <emulator/bulk_copies.h>

#include "tools/emulator/ptx/statement.hpp"
#include "tools/emulator/ptx/types.hpp"

namespace pop_emulator::ptx {

// With AtomicOp::exchange these store, and otherwise they combine with what is there.
void store_bytes(const Call& call, char* global, const char* shared, uint32_t bytes, AtomicOp op,
                 Type type);
void store_box(const Call& call, const CUtensorMap* map, int rank, const int* corner,
               const char* shared, AtomicOp op);

void store_async(const Call& call, char* shared, const char* value, int bytes, void* barrier);

}  // namespace pop_emulator::ptx
