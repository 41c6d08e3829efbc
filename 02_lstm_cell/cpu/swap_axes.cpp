#include "02_lstm_cell/recurrence.hpp"

#include <cstring>

namespace pop::cpu {

void swap_axes(Context&, Tensor out, Tensor in) {
  const int64_t a = in.size(0), b = in.size(1), row_bytes = in.size(2) * size_of(in.type);
  for (int64_t j = 0; j < b; ++j) {
    for (int64_t i = 0; i < a; ++i) {
      std::memcpy(out.as<char>() + (j * a + i) * row_bytes, in.as<char>() + (i * b + j) * row_bytes,
                  row_bytes);
    }
  }
}

}  // namespace pop::cpu
