// The arithmetic of all matmuls, on all cores.
#pragma once

#include <functional>
#include <optional>

#include "tools/emulator/libraries/matrix.hpp"

namespace pop_emulator::libraries {

// Calls job(0) to job(count - 1), each of which takes about so many steps. Within an API call.
void in_parallel(int64_t count, int64_t steps_each, const std::function<void(int64_t)>& job);

// Sets each element of `out` that is in memory to value(i, j).
template <class Value>
void assign(const Matrix& out, const Value& value) {
  in_parallel(out.columns, out.rows, [&](int64_t j) {
    for (int64_t i = out.first_row(j); i < out.end_row(j); ++i) out.set(i, j, value(i, j));
  });
}

// While times are predicted, tells the predictor of a · b, and returns true: it is not computed.
bool is_only_predicted(const Matrix& a, const Matrix& b, std::optional<SmallFloat> round_to);

// a · b, which is valid until the next call. Doubles and integers are summed as doubles, and all
// else as floats, in the order of k. Tensor cores may round the factors first.
Matrix multiply(const Matrix& a, const Matrix& b, std::optional<SmallFloat> round_to = {});

}  // namespace pop_emulator::libraries
