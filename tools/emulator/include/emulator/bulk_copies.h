// The copies of Hopper's TMA, which one thread orders for all. Inline PTX and libcu++ are built on
// these. A finding names the caller's line, so call them from functions that are always inlined.
#pragma once

#include <cuda.h>

namespace pop_emulator {

// These count their bytes at an mbarrier. With `blocks`, a set of ranks, they go to the same place
// and the same barrier in each of those blocks. Coordinates begin with the contiguous dimension.
void copy_bulk_to_shared(void* shared, const void* source, uint32_t bytes, void* barrier,
                         unsigned blocks = 0);
void copy_box_to_shared(void* shared, const CUtensorMap* map, int rank, const int* corner,
                        void* barrier, unsigned blocks = 0);

// These are over after a wait for their group. With `only_reads`, their source is free by then,
// but they may not have landed.
void copy_bulk_to_global(void* global, const void* shared, uint32_t bytes);
void copy_box_to_global(const CUtensorMap* map, int rank, const int* corner, const void* shared);
void commit_bulk_copies();
void wait_for_bulk_copies(int pending_groups, bool only_reads);

// fence.proxy.async: lets TMA and wgmma see the ordinary stores to shared memory before it.
void fence_async_proxy();

}  // namespace pop_emulator
