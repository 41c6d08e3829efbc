// Rung 2: one launch and one pass for the queries and the keys, where they lie in the matmul's
// result, with their norms. Backward it also sums d_k and d_v over each group of heads.
//
// Along x are the few lanes that share a head, and along y the heads of token after token.
#include <algorithm>

#include "05_gpt_mini/fast/partial_sums.cuh"
#include "06_llama/fast/versions.hpp"
#include "06_llama/fast/wide.cuh"
#include "common/buffer.hpp"
#include "common/gpu/warp.cuh"

namespace pop::fast {
namespace {

constexpr int threads = 256;

// A thread's numbers of one head: a pack from the first half, and their partners from the second.
template <int Size>
struct Pairs {
  Vec<float, Size> a, b;

  template <class Element>
  __device__ static Pairs load(const Element* from, int half) {
    return {load_floats<Size>(from), load_floats<Size>(from + half)};
  }
  template <class Element>
  __device__ void store(Element* to, int half) const {
    store_floats(to, a);
    store_floats(to + half, b);
  }

  // Each number x becomes formula(x, y), where y is the number in the same place of `other`.
  template <class Formula>
  __device__ Pairs with(const Pairs& other, Formula formula) const {
    Pairs result{};
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      result.a[i] = formula(a[i], other.a[i]);
      result.b[i] = formula(b[i], other.b[i]);
    }
    return result;
  }
  __device__ Pairs operator+(const Pairs& other) const {
    return with(other, [](float x, float y) { return x + y; });
  }
  __device__ Pairs operator*(const Pairs& other) const {
    return with(other, [](float x, float y) { return x * y; });
  }
  __device__ Pairs operator*(float factor) const {
    return with(*this, [=](float x, float) { return x * factor; });
  }

  // Over the whole head. All lanes of the warp must call it.
  __device__ float average(int half) const {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < Size; ++i) sum += a[i] + b[i];
    return warp_sum(sum, blockDim.x) / (2 * half);
  }

  // A row of RoPE's table is laid out like a head, with the cosines in `a` and the sines in `b`.
  __device__ Pairs rotated(const Pairs& by, float direction) const {
    Pairs result{};
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      const float sine = direction * by.b[i];
      result.a[i] = a[i] * by.a[i] - b[i] * sine;
      result.b[i] = a[i] * sine + b[i] * by.a[i];
    }
    return result;
  }
};

template <class Element>
struct TokenRows {
  Element* data;
  int64_t stride;

  explicit TokenRows(Tensor x) : data(x.as<Element>()), stride(x.stride(1)) {}
  __device__ Element* at(unsigned token, int column) const {
    return data + token * stride + column;
  }
};

template <class Element>
struct Part {  // the queries, the keys or the values
  TokenRows<Element> to, from, unnormed;
  const float* weight;
  unsigned heads;  // of `to`
  int group;       // how many heads of `from` make one of those

  Part(Tensor to, Tensor from, Tensor unnormed, Tensor weight)
      : to(to),
        from(from),
        unnormed(unnormed),
        weight(weight.floats()),
        heads(to.size(2)),
        group(from.size(2) / to.size(2)) {}
};

struct Sizes {
  unsigned tokens, length;
  int half;
  float epsilon;

  Sizes(Tensor q, float epsilon)
      : tokens(q.size(0) * q.size(1)), length(q.size(1)), half(q.size(3) / 2), epsilon(epsilon) {}
};

// [region forward]
// Blocks start at the last tokens, which the matmul has left in the L2 cache.
// A thread without numbers still takes part in its warp's shuffles, with zeros.
template <class Element, bool normed>
__global__ void norm_rope_kernel(Part<Element> q, Part<Element> k, const float* angles, Sizes n) {
  constexpr int size = Packed128<Element>::size;
  using Own = Pairs<size>;
  const unsigned row = (gridDim.x - 1 - blockIdx.x) * blockDim.y + threadIdx.y;
  const unsigned token = row / (q.heads + k.heads), among_all = row % (q.heads + k.heads);
  const Part<Element> p = among_all < q.heads ? q : k;
  const unsigned head = among_all < q.heads ? among_all : among_all - q.heads;
  const int first = threadIdx.x * size, column = head * 2 * n.half + first;
  const bool inside = token < n.tokens && first < n.half;

  Own x = inside ? Own::load(p.from.at(token, column), n.half) : Own{};
  const float rrms = normed ? rsqrtf((x * x).average(n.half) + n.epsilon) : 1;
  if (!inside) return;
  if (normed) x = x * rrms * Own::load(p.weight + first, n.half);
  const Own turn = Own::load(angles + int64_t{token % n.length} * 2 * n.half + first, n.half);
  x.rotated(turn, 1).store(p.to.at(token, column), n.half);
}
// [endregion]

// The formulas are those of rope.hpp and rms_norm.hpp. Finding rrms again costs no traffic.
// blockIdx.y says whether the block has queries, keys or values.
template <class Element, bool normed>
__global__ void norm_rope_backward_kernel(float* partials,  // [gridDim.x, 2, head size]
                                          Part<Element> q, Part<Element> k, Part<Element> v,
                                          const float* angles, Sizes n) {
  constexpr int size = Packed128<Element>::size;
  using Own = Pairs<size>;
  const Part<Element> p = blockIdx.y == 0 ? q : blockIdx.y == 1 ? k : v;
  const bool rotates = blockIdx.y < 2, norms = normed && rotates;
  const int first = threadIdx.x * size, half = n.half;

  Own d_weight{};
  for (unsigned top = blockIdx.x * blockDim.y; top < n.tokens * p.heads;
       top += gridDim.x * blockDim.y) {
    const unsigned token = (top + threadIdx.y) / p.heads;
    const int start = (top + threadIdx.y) % p.heads * 2 * half;
    const bool inside = token < n.tokens && first < half;

    Own d{}, x{};
    if (inside) {
      if (norms) x = Own::load(p.unnormed.at(token, start + first), half);
      const Element* group = p.from.at(token, start * p.group + first);
      for (int g = 0; g < p.group; ++g) d = d + Own::load(group + g * 2 * half, half);
      const float* turn = angles + int64_t{token % n.length} * 2 * half + first;
      if (rotates) d = d.rotated(Own::load(turn, half), -1);
    }
    if (norms) {
      const float squares = (x * x).average(half), rrms = inside ? rsqrtf(squares + n.epsilon) : 0;
      const Own unit = x * rrms, d_unit = inside ? d * Own::load(p.weight + first, half) : Own{};
      d_weight = d_weight + d * unit;
      d = (d_unit + unit * -(d_unit * unit).average(half)) * rrms;
    }
    if (inside) d.store(p.to.at(token, start + first), half);
  }

  if (!norms) return;
  float* sums = partials + (blockIdx.x * 2 + blockIdx.y) * 2 * half;
  store_block_sums<threads>(sums, d_weight.a.values, half);
  store_block_sums<threads>(sums + half, d_weight.b.values, half);
}

dim3 block_for(Tensor q) {
  int lanes = 1;
  while (lanes * 2 * 16 < q.size(3) * size_of(q.type)) lanes *= 2;
  return dim3(lanes, threads / lanes);
}

}  // namespace

void norm_rope_one_pass(Context&, const Qkv& out, const Qkv& in, const HeadNorms& norms,
                        Tensor angles) {
  const unsigned grid = blocks_for((in.q.count() + in.k.count()) / in.q.size(3), block_for(in.q).y);
  launch_for(in.q.type, [&](auto element) {
    using Element = decltype(element);
    const auto kernel =
        norms.q ? norm_rope_kernel<Element, true> : norm_rope_kernel<Element, false>;
    kernel<<<grid, block_for(in.q)>>>(Part<Element>(out.q, in.q, in.q, norms.q),
                                      Part<Element>(out.k, in.k, in.k, norms.k), angles.floats(),
                                      Sizes(in.q, norms.epsilon));
  });
}

void norm_rope_backward_one_pass(Context& context, const Qkv& d_in, const HeadNorms& d_norms,
                                 const Qkv& d_out, const Qkv& in, const HeadNorms& norms,
                                 Tensor angles) {
  constexpr unsigned most_partial_sums = 256;
  const unsigned all = blocks_for(in.q.count() / in.q.size(3), block_for(in.q).y);
  const dim3 grid(norms.q ? std::min(all, most_partial_sums) : all,
                  d_in.v.data == d_out.v.data ? 2 : 3);
  const Scratch partials(context, {most_partial_sums, 2, in.q.size(3)});
  launch_for(in.q.type, [&](auto element) {
    using Element = decltype(element);
    const auto kernel = norms.q ? norm_rope_backward_kernel<Element, true>
                                : norm_rope_backward_kernel<Element, false>;
    kernel<<<grid, block_for(in.q)>>>(
        partials.floats(), Part<Element>(d_in.q, d_out.q, in.q, norms.q),
        Part<Element>(d_in.k, d_out.k, in.k, norms.k), Part<Element>(d_in.v, d_out.v, d_in.v, {}),
        angles.floats(), Sizes(in.q, norms.epsilon));
  });
  if (norms.q) add_partial_sums({d_norms.q, d_norms.k}, partials.slice(0, 0, grid.x));
}

}  // namespace pop::fast
