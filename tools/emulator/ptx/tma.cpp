// TMA's copies. The bytes move at once, and the checker holds them to be in flight until the wait.
#include "tools/emulator/ptx/tma.hpp"

#include "tools/emulator/ptx/reductions.hpp"
#include "tools/emulator/ptx/spaces.hpp"
#include "tools/emulator/ptx/tensor_map.hpp"
#include "tools/emulator/runtime/memory.hpp"

namespace pop_emulator {
namespace ptx {
namespace {

constexpr const char* wait_at_mbarrier =
    "Wait at the mbarrier that it names before the data is used. If there is such a wait, check "
    "its "
    "parity, which flips with each phase, and that expect_tx counts the bytes of all copies of the "
    "phase.";

constexpr Background tma_load{"TMA load", wait_at_mbarrier, wait_at_mbarrier, true};
constexpr Background st_async{"st.async", wait_at_mbarrier, wait_at_mbarrier, false};
constexpr Background tma_store{
    "TMA store",
    "Commit it with cp.async.bulk.commit_group, and wait for that group. After wait_group.read its "
    "source may be changed, and only after a plain wait_group has the data landed.",
    "Only the thread that ordered the store can wait for it. Put __syncthreads() after that wait, "
    "before other threads change the source.",
    true};

struct BulkGroups {
  struct OfThread {
    GroupsInFlight reads, writes;
  };
  std::unordered_map<int, OfThread> threads;
};

BulkGroups::OfThread& bulk_groups(const Call& call) {
  return state_of_gang<BulkGroups>(call).threads[call.thread.number];
}

// These give no ticket to a thread that is not checked, and check nothing without one.
Ticket begin_work(const Call& call, const Background& kind) {
  return call.block.checked ? checker::background_begins(kind) : 0;
}

Ticket open_group(const Call& call, GroupsInFlight BulkGroups::OfThread::*which) {
  if (!call.block.checked) return 0;
  Ticket& open = (bulk_groups(call).*which).open;
  return open ? open : open = begin_work(call, tma_store);
}

void check_bulk(const void* address, size_t bytes, Touch touch, Ticket work) {
  trace(is_read(touch) ? Deed::bulk_load : Deed::bulk_store, address, bytes);
  if (work && bytes) checker::bulk_access(address, bytes, touch, work);
}

void need_hopper(const Call& call) {
  if (model().architecture >= 90) return;
  reject(call, {Rejection::too_new,
                words("uses TMA, which needs sm_90, on an sm_", model().architecture)});
}

void check_plain_copy(const Call& call, const void* to, const void* from, uint32_t bytes) {
  need_hopper(call);
  constexpr const char* advice =
      "Both addresses of a bulk copy, and its size, are multiples of 16.";
  need_alignment(call, reinterpret_cast<uintptr_t>(to), 16, "destination of a bulk copy", advice);
  need_alignment(call, reinterpret_cast<uintptr_t>(from), 16, "source of a bulk copy", advice);
  need_alignment(call, bytes, 16, "size of a bulk copy", advice);
}

void count_bytes_at(const Call& call, void* barrier, Ticket work, uint32_t bytes) {
  Mbarrier& counter = mbarrier_at(call, barrier);
  counter.carry(work);
  counter.expect(call, -static_cast<int>(bytes));
}

// Calls fill(destination, ticket) for each block that gets the bytes.
template <class Fill>
void deliver(const Call& call, void* shared, uint32_t bytes, void* barrier, unsigned blocks,
             const Fill& fill) {
  const auto to = [&](void* destination, void* counter) {
    const Ticket work = begin_work(call, tma_load);
    check_bulk(destination, bytes, Touch::write, work);
    fill(static_cast<char*>(destination), work);
    count_bytes_at(call, counter, work, bytes);
    checker::tally(&Counts::tma_bytes, bytes);
    if (work) checker::spend(static_cast<int>(bytes / 8));
  };
  if (blocks == 0 && owner_of_shared(shared) != owner_of_shared(barrier)) {
    call.refuse(Fault::wrong_space,
                "a copy whose mbarrier is in another block than its destination", "orders it",
                "Map both addresses to the same block, with mapa.", cudaErrorIllegalAddress);
  }
  if (blocks == 0) to(shared, barrier);
  for_each_lane(
      blocks, [&](int rank) { to(shared_in_block(shared, rank), shared_in_block(barrier, rank)); });
}

void put(char* global, const char* from, size_t bytes, AtomicOp op, Type type, Ticket work) {
  const bool stores = op == AtomicOp::exchange;
  check_bulk(global, bytes, stores ? Touch::write : Touch::atomic, work);
  if (stores) return void(memcpy(global, from, bytes));
  for (size_t at = 0; at < bytes; at += type.bytes()) {
    uint64_t operand = 0;
    memcpy(&operand, from + at, type.bytes());
    update_atomically(op, type, global + at, operand);
  }
}

// A box of a tensor, and its tile in shared memory.
class Box {
 public:
  Box(const Call& call, const CUtensorMap* opaque, int rank, const int* corner, const void* shared)
      : corner_(corner), address_(shared_address(shared)) {
    need_hopper(call);
    read_map(call, opaque, rank);
    need_alignment(call, address_, 128, "tile for TMA",
                   "A box lies in shared memory at a multiple of 128 bytes. Declare the array "
                   "alignas(128), and make each tile's size a multiple of that.");
    need_alignment(call, corner[0] * map.strides[0], 16, "corner of a box",
                   "Along the contiguous dimension, whose coordinate comes first, a box begins at "
                   "a multiple of 16 bytes.");
    for (int d = 1; d < rank; ++d) rows_ *= map.extent(d);
    if (rows_ * map.row_bytes() > largest_shared_bytes) {
      call.refuse(Fault::out_of_bounds, "a box that is larger than shared memory",
                  words("copies one of ", rows_ * map.row_bytes(), " bytes"),
                  "The tensor map's box is what one instruction copies, not the whole tensor.",
                  cudaErrorIllegalAddress);
    }
  }

  uint32_t bytes() const { return static_cast<uint32_t>(rows_) * map.row_bytes(); }

  // Between the box's rows in plain order and the tile, in either direction.
  void swizzle(char* to, const char* from) const {
    for (uint32_t at = 0; at < bytes(); at += 16) {
      memcpy(to + (swizzled(address_ + at, map.span()) - address_), from + at, 16);
    }
  }

  // Calls visit(offset in the box, global address, bytes) for the part of each row that is inside.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    const auto size = static_cast<int64_t>(map.strides[0]);
    const int64_t first = std::max(corner_[0], 0);
    const int64_t end = std::min<int64_t>(int64_t{corner_[0]} + map.box[0], map.sizes[0]);
    for (uint64_t row = 0; row < rows_ && first < end; ++row) {
      uint64_t offset = first * size, rest = row;
      bool inside = true;
      for (int d = 1; d < map.rank; rest /= map.extent(d++)) {
        const uint64_t index = corner_[d] + rest % map.extent(d) * map.steps[d];
        inside &= index < map.sizes[d];
        offset += index * map.strides[d];
      }
      if (!inside) continue;
      visit(row * map.row_bytes() + (first - corner_[0]) * size, map.address + offset,
            (end - first) * size);
    }
  }

  TensorMap map;

 private:
  void read_map(const Call& call, const CUtensorMap* opaque, int rank) {
    if (call.block.checked) check_operand(call, opaque, sizeof *opaque, Touch::read);
    memcpy(&map, opaque, sizeof map);
    if (map.marked != map.mark || map.rank != rank) {
      call.refuse(Fault::instruction, "a tensor map that does not fit its copy",
                  map.marked != map.mark
                      ? "uses one that cuTensorMapEncodeTiled did not make"
                      : words("gives ", rank, " coordinates for a tensor of rank ", +map.rank),
                  "Check what cuTensorMapEncodeTiled returned, and that the instruction's .1d to "
                  ".5d is the rank that it was given.",
                  cudaErrorIllegalInstruction);
    }
    if (map.interleave) reject(call, {Rejection::not_covered, "copies from an interleaved tensor"});
    if (map.swizzle && map.row_bytes() != map.span()) {
      reject(call,
             {Rejection::not_covered, "copies a box whose rows are shorter than its swizzle"});
    }
  }

  const int* const corner_;
  const uint32_t address_;
  uint64_t rows_ = 1;
};

void round_to_tf32(std::vector<uint32_t>& numbers) {
  for (uint32_t& bits : numbers) bits = to_tf32(float_of(bits));
}

}  // namespace

void store_bytes(const Call& call, char* global, const char* shared, uint32_t bytes, AtomicOp op,
                 Type type) {
  check_plain_copy(call, global, shared, bytes);
  shared_address(shared);  // refuses any other memory
  check_bulk(shared, bytes, Touch::read, open_group(call, &BulkGroups::OfThread::reads));
  put(global, shared, bytes, op, type, open_group(call, &BulkGroups::OfThread::writes));
}

void store_box(const Call& call, const CUtensorMap* map, int rank, const int* corner,
               const char* shared, AtomicOp op) {
  const Box box(call, map, rank, corner, shared);
  if (*std::min_element(corner, corner + rank) < 0) {
    call.refuse(Fault::out_of_bounds, "a TMA store that begins before its tensor",
                "gives a coordinate below 0",
                "A store's box may reach beyond the tensor's end, but only a load's may begin "
                "before its start.",
                cudaErrorIllegalInstruction);
  }
  check_bulk(shared, box.bytes(), Touch::read, open_group(call, &BulkGroups::OfThread::reads));
  std::vector<char> plain(box.bytes());
  box.swizzle(plain.data(), shared);
  const Ticket work = open_group(call, &BulkGroups::OfThread::writes);
  const Type type = box.map.type().kind == Type::tf32 ? float_type : box.map.type();
  box.for_each_row([&](size_t at, char* global, size_t bytes) {
    put(global, &plain[at], bytes, op, type, work);
  });
}

void store_async(const Call& call, char* shared, const char* value, int bytes, void* barrier) {
  const Ticket work = begin_work(call, st_async);
  if (work) checker::expect_aligned(shared, bytes);
  trace(Deed::store, shared, bytes);
  if (work) checker::access(shared, bytes, Touch::write, work);
  memcpy(shared, value, bytes);
  // Unlike a bulk copy, it also releases all that its thread has done before, as an arrival does.
  mbarrier_at(call, barrier).arrive(call, 0, false);
  count_bytes_at(call, barrier, work, bytes);
}

}  // namespace ptx

void copy_bulk_to_shared(void* shared, const void* source, uint32_t bytes, void* barrier,
                         unsigned blocks) {
  const Call call(POP_CALLER);
  ptx::check_plain_copy(call, shared, source, bytes);
  ptx::deliver(call, shared, bytes, barrier, blocks, [&](char* to, Ticket work) {
    ptx::check_bulk(source, bytes, Touch::read, work);
    memmove(to, source, bytes);
  });
}

void copy_box_to_shared(void* shared, const CUtensorMap* map, int rank, const int* corner,
                        void* barrier, unsigned blocks) {
  const Call call(POP_CALLER);
  const ptx::Box box(call, map, rank, corner, shared);
  constexpr uint32_t nan_of_any_size = 0x7ff77ff7;
  std::vector<uint32_t> plain;
  ptx::deliver(call, shared, box.bytes(), barrier, blocks, [&](char* to, Ticket work) {
    if (plain.empty()) {  // a multicast reads only once
      plain.assign(box.bytes() / 4, box.map.fills_with_nan ? nan_of_any_size : 0);
      box.for_each_row([&](size_t at, const char* global, size_t bytes) {
        ptx::check_bulk(global, bytes, Touch::read, work);
        memcpy(reinterpret_cast<char*>(plain.data()) + at, global, bytes);
      });
      if (box.map.data_type >= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32) ptx::round_to_tf32(plain);
    }
    box.swizzle(to, reinterpret_cast<const char*>(plain.data()));
  });
}

void copy_bulk_to_global(void* global, const void* shared, uint32_t bytes) {
  const Call call(POP_CALLER);
  ptx::store_bytes(call, static_cast<char*>(global), static_cast<const char*>(shared), bytes,
                   AtomicOp::exchange, {});
}

void copy_box_to_global(const CUtensorMap* map, int rank, const int* corner, const void* shared) {
  const Call call(POP_CALLER);
  ptx::store_box(call, map, rank, corner, static_cast<const char*>(shared), AtomicOp::exchange);
}

void commit_bulk_copies() {
  const Call call(POP_CALLER);
  if (!call.block.checked) return;
  ptx::bulk_groups(call).reads.commit();
  ptx::bulk_groups(call).writes.commit();
}

void wait_for_bulk_copies(int pending_groups, bool only_reads) {
  const Call call(POP_CALLER);
  if (!call.block.checked) return;
  ptx::bulk_groups(call).reads.wait(pending_groups, call.thread.id, 1);
  if (!only_reads) ptx::bulk_groups(call).writes.wait(pending_groups, call.thread.id, 1);
}

void fence_async_proxy() {
  const Call call(POP_CALLER);
  if (call.block.checked) checker::proxy_fence();
}

}  // namespace pop_emulator
