#include "04_attention/heads.hpp"

namespace pop {

void expect_heads_divide(int64_t width, int heads) {
  if (heads < 1 || width % heads != 0) {
    throw InputError("a width of ", width, " cannot be split into ", heads,
                     " equal heads: choose a number of heads that divides the width");
  }
}

Tensor split_heads(Tensor x, int heads) {
  expect(x.rank() == 3 && x.stride(2) == 1, "expected [batch, length, width], got ", x.shape);
  expect_heads_divide(x.size(2), heads);
  const int64_t head_size = x.size(2) / heads;
  x.shape = {x.size(0), x.size(1), heads, head_size};
  x.strides[2] = head_size;
  x.strides[3] = 1;
  return x;
}

Qkv split_qkv(Tensor packed, int heads) {
  expect(packed.rank() == 3 && packed.size(2) % 3 == 0, "expected [batch, length, 3 * width], got ",
         packed.shape);
  const int64_t width = packed.size(2) / 3;
  const auto part = [&](int n) { return split_heads(packed.slice(2, n * width, width), heads); };
  return {part(0), part(1), part(2)};
}

}  // namespace pop
