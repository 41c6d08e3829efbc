// All that a block reads passes through one ring of slots in shared memory. One thread, the
// producer, has the copy engine fill them in turn. Every other warp follows it round at its own
// pace, so that one warpgroup can use the tensor cores while another works out exponentials.
#pragma once

#include "04_attention/fast/2_hopper/tile.cuh"
#include "04_attention/fast/fragments/gradient.cuh"

namespace pop::fast::flash {

struct Slot {
  SwizzledTile first, second;
};

struct Ring {
  static constexpr int length = 11;
  Slot slots[length];
  Notes notes[length][tile_rows / fragment_rows];
  Barrier full[length], empty[length];

  __device__ void init(int reading_warps) {
    for (int i = 0; i < length; ++i) {
      full[i].init(1);
      empty[i].init(reading_warps);
    }
    fence_barrier_init();
  }
};

class Cursor {
 protected:
  __device__ explicit Cursor(Ring& ring) : ring_(ring) {}
  __device__ void advance() {
    if (++slot_ < Ring::length) return;
    slot_ = 0;
    lap_ ^= 1;
  }

  Ring& ring_;
  int slot_ = 0, lap_ = 0;
};

class Producer : Cursor {
 public:
  __device__ explicit Producer(Ring& ring) : Cursor(ring) {}

  // Fills the next slot with the same rows of one or two tensors, and perhaps with their notes.
  __device__ void fill(const Head& head, int row, const CUtensorMap* first,
                       const CUtensorMap* second = nullptr, const Notes* notes = nullptr) {
    constexpr int notes_bytes = sizeof ring_.notes[0];
    Barrier& full = ring_.full[slot_];
    ring_.empty[slot_].wait(lap_ ^ 1);
    full.arrive_and_expect((second ? 2 : 1) * sizeof(SwizzledTile) + (notes ? notes_bytes : 0));
    load_tile(ring_.slots[slot_].first, *first, head, row, full);
    if (second) load_tile(ring_.slots[slot_].second, *second, head, row, full);
    if (notes) load_bytes(ring_.notes[slot_], notes, notes_bytes, full);
    advance();
  }
};

class Consumer : Cursor {
 public:
  __device__ explicit Consumer(Ring& ring) : Cursor(ring) {}

  __device__ int take() {  // waits for the next slot
    const int slot = slot_;
    ring_.full[slot].wait(lap_);
    advance();
    return slot;
  }
  // Waits for the next slot without taking it. Before a wait for matmuls, this is also a branch,
  // which keeps the compiler from putting that wait ahead of the work that should overlap them.
  __device__ void peek() { ring_.full[slot_].wait(lap_); }

  // For a slot whose matmuls have been waited for.
  __device__ void release(int slot) {
    __syncwarp();
    if (lane() == 0) ring_.empty[slot].arrive();
  }
  // For one that this warp has loaded into registers. The loads may still be queued, and the copy
  // engine would not wait for them.
  __device__ void release_loaded(int slot) {
    fence_shared_for_async();
    release(slot);
  }
  __device__ void skip(int slots) {  // that are meant for other warpgroups
#pragma unroll 1
    for (int i = 0; i < slots; ++i) release(take());
  }

  __device__ const Slot& operator[](int slot) const { return ring_.slots[slot]; }
  __device__ const Notes* notes(int slot) const { return ring_.notes[slot]; }
};

}  // namespace pop::fast::flash
