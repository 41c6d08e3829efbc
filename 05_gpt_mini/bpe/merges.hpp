// The heart of byte-pair encoding: a ranked list of merges, and applying it to one piece.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace pop {

struct Merge {
  int left, right, result;  // ids
};

class Merges {
 public:
  explicit Merges(std::vector<Merge> list);  // a merge's rank is its place in the list

  // Joins the neighbours whose merge has the lowest rank, the leftmost of equals, and again, until
  // no two neighbours have a merge. The two ways give the same result.
  void apply(std::vector<int>& ids) const;
  void apply_by_scanning(std::vector<int>& ids) const;  // n^2 steps, each of them quick
  void apply_by_queue(std::vector<int>& ids) const;     // n log n

 private:
  static constexpr int no_rank = INT32_MAX;
  int rank_of(int left, int right) const { return slots_[slot_of(left, right)].rank; }
  size_t slot_of(int left, int right) const;

  // A hash table in one array, so that a look-up usually touches one cache line.
  struct Slot {
    int left = 0, right = 0, rank = no_rank;
  };
  std::vector<Merge> list_;
  std::vector<Slot> slots_;
};

}  // namespace pop
