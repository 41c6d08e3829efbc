// Sorts a model's matrices into batches. Those of a batch are padded with zeros to one shape, which
// changes no result, and then one launch serves them all.
#pragma once

#include "06_llama/muon/operations.hpp"

namespace pop::fast {

constexpr int muon_tile = 64;        // the padded sizes are multiples of this
constexpr int most_in_a_batch = 40;  // their addresses travel as a kernel's arguments, in 4 KiB

struct MuonBatch {
  std::vector<const MuonMatrix*> matrices;
  int64_t rows = 0, columns = 0;  // padded

  int64_t count() const { return matrices.size(); }
  int64_t tiles() const { return count() * (rows / muon_tile) * (columns / muon_tile); }
  int64_t bytes(Type type) const {  // two of X, A and B; and a float for each tile
    return 2 * count() * rows * (columns + rows) * size_of(type) + tiles() * size_of(Type::f32);
  }
};

std::vector<MuonBatch> batches_of(const std::vector<MuonMatrix>& matrices);

}  // namespace pop::fast
