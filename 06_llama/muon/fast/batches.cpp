#include "06_llama/muon/fast/batches.hpp"

#include <algorithm>

namespace pop::fast {
namespace {

// In elements of X. A batch below the first is too small to fill a large GPU, so padding costs less
// than another batch's launches would. One of the second fills it, so more would only take memory.
constexpr int64_t small_batch = 1 << 21, full_batch = 1 << 24;

std::pair<int64_t, int64_t> padded_shape(const MuonMatrix* matrix) {
  const auto padded = [](int64_t size) { return (size + muon_tile - 1) / muon_tile * muon_tile; };
  return {padded(matrix->masters.size(0)), padded(matrix->masters.size(1))};
}

bool has_room(const MuonBatch& batch, int64_t rows, int64_t columns) {
  const bool same_shape = rows == batch.rows && columns == batch.columns;
  const int64_t elements = (batch.count() + 1) * batch.rows * std::max(columns, batch.columns);
  return batch.count() < most_in_a_batch && elements <= (same_shape ? full_batch : small_batch);
}

}  // namespace

std::vector<MuonBatch> batches_of(const std::vector<MuonMatrix>& matrices) {
  std::vector<const MuonMatrix*> largest_first;
  largest_first.reserve(matrices.size());
  for (const MuonMatrix& matrix : matrices) largest_first.push_back(&matrix);
  std::stable_sort(largest_first.begin(), largest_first.end(),
                   [](auto* a, auto* b) { return padded_shape(a) > padded_shape(b); });

  std::vector<MuonBatch> batches;
  for (const MuonMatrix* matrix : largest_first) {
    const auto [rows, columns] = padded_shape(matrix);
    if (batches.empty() || !has_room(batches.back(), rows, columns)) {
      batches.push_back({{}, rows, columns});
    }
    batches.back().matrices.push_back(matrix);
    batches.back().columns = std::max(batches.back().columns, columns);
  }
  return batches;
}

int64_t batched_muon_bytes(const Context& context, const std::vector<MuonMatrix>& matrices) {
  int64_t most = 0;
  for (const MuonBatch& batch : batches_of(matrices)) {
    most = std::max(most, batch.bytes(context.type()));
  }
  return most;
}

}  // namespace pop::fast
