// A read of shared memory that nothing wrote is a fault only if something comes of it. In the usual
// scan of a block, all 32 lanes load a warp's total, though the block has fewer warps.
#include <algorithm>

#include "tools/emulator/checker/rehearsal.hpp"
#include "tools/emulator/checker/watch.hpp"
#include "tools/emulator/runtime/shared_memory.hpp"

namespace pop_emulator {
namespace {

struct BlindRead {
  const void* pc;
  Draft draft;
};

std::vector<BlindRead>& blind_reads() {  // of this gang: the first at each place in the code
  static auto& all = *new std::vector<BlindRead>;
  return all;
}

void fill_shared_memory(uint64_t pattern) {
  const auto fill = [&](const Region& region) {
    std::fill_n(reinterpret_cast<uint64_t*>(region.begin), (region.bytes + 7) / 8, pattern);
  };
  for (const Region* home : watch->shared_arrays) {
    fill(*home);
    for (const Region* parked : home->parked) fill(*parked);
  }
}

bool contents_matter(const Rehearsal& rehearsal) {
  constexpr uint64_t not_a_number = ~uint64_t{0};  // which even a factor of 0 does not remove
  bool matter = false;
  for (const uint64_t pattern : {not_a_number, absurd_values[0], absurd_values[1]}) {
    fill_shared_memory(pattern);
    matter = matter || rehearsal.differs();
  }
  fill_shared_memory(0);
  return matter;
}

}  // namespace

bool is_new_blind_read(const void* pc) {
  const auto here = [&](const BlindRead& read) { return read.pc == pc; };
  return std::none_of(blind_reads().begin(), blind_reads().end(), here) &&
         !was_seen(Fault::uninitialised, pc);
}

void note_blind_read(const void* pc, Draft draft) {
  blind_reads().push_back({pc, std::move(draft)});
}

void forget_blind_reads() { blind_reads().clear(); }

void judge_unwritten_shared(uint64_t gang, std::optional<Rehearsal>& rehearsal,
                            std::vector<Draft>& drafts) {
  if (blind_reads().empty()) return;
  if (!rehearsal && Rehearsal::is_possible()) rehearsal.emplace(gang);
  if (rehearsal && !contents_matter(*rehearsal)) return;
  for (BlindRead& read : blind_reads()) {
    note_seen(Fault::uninitialised, read.pc);
    drafts.push_back(std::move(read.draft));
  }
}

}  // namespace pop_emulator
