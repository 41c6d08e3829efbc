// The 8-bit matmul on threads and in vectors. A lane is one output, so no sum has to cross lanes,
// and each output gets the reference's operations in the reference's order.
#pragma once

#include "llm/int8/fast/dots.hpp"
#include "llm/int8/fast/rounding.hpp"
#include "llm/int8/operations.hpp"

namespace pop::fast::dots {

constexpr int vectors = band_rows / lanes;  // across a band
constexpr int64_t tokens_in_cache = 128;    // every band reads these again

struct Rounded : Int8Group {
  int32_t sum;  // of the values
};

inline void round_row(Rounded* rounded, const float* row, int64_t columns) {
  for (int64_t g = 0; g < groups_in(columns); ++g) {
    int values[group_size], sum = 0;
    rounded[g].scale = round_in_vectors(values, row, columns, g);
    std::copy_n(values, group_size, rounded[g].values);
    for (const int value : values) sum += value;
    rounded[g].sum = sum;
  }
}

template <class Value>
Value load(const void* from) {
  Value value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

inline Floats scales_of(const Int8Tile& tile, int vector) {
  using Halves = uint16_t __attribute__((vector_size(2 * lanes)));
  return Floats(__builtin_convertvector(load<Halves>(tile.scales + vector * lanes), Ints) << 16);
}

struct Problem {
  float* out;
  const Rounded* x;
  const Int8Tile* weight;
  const float* bias;
  int64_t tokens, outputs, groups, out_stride;

  Problem from(int64_t token) const {
    Problem part = *this;
    part.out += token * out_stride;
    part.x += token * groups;
    part.tokens = std::min(tokens_in_cache, tokens - token);
    return part;
  }

  void store(int64_t token, int64_t band, const Floats (&totals)[vectors]) const {
    const int64_t first = band * band_rows, rows = std::min<int64_t>(band_rows, outputs - first);
    float* y = out + token * out_stride + first;
    if (rows == band_rows) {
      std::memcpy(y, totals, sizeof totals);  // of a known size, so it is no call
    } else {
      std::memcpy(y, totals, rows * sizeof(float));
    }
    for (int64_t row = 0; bias && row < rows; ++row) y[row] += bias[first + row];
  }
};

// [region sums]
// The sums of `Tokens` neighbouring tokens with `Bands` bands, which lie `apart`. They stay in
// registers, and whatever is loaded serves several of them.
template <int Tokens, int Bands>
void multiply_tile(const Problem& p, int64_t token, int64_t band, int64_t apart) {
  constexpr int pairs = Tokens * Bands;
  Floats totals[pairs][vectors] = {};
  for (int64_t g = 0; g < p.groups; ++g) {
    const auto x = [&](int i) { return p.x + (token + i / Bands) * p.groups + g; };
    const auto w = [&](int i) { return p.weight + (band + i % Bands * apart) * p.groups + g; };
    Ints sums[pairs][vectors] = {};
#pragma GCC unroll 1  // or the compiler reorders the sums, and runs out of registers
    for (int quad = 0; quad < group_size / 4; ++quad) {
      for (int i = 0; i < pairs; ++i) {
        const Ints in_every_lane = Ints{} + load<int32_t>(x(i)->values + 4 * quad);
        for (int v = 0; v < vectors; ++v) {
          sums[i][v] =
              add_dots(sums[i][v], load<Ints>(w(i)->quads[quad][v * lanes]), in_every_lane);
        }
      }
    }
    for (int i = 0; i < pairs; ++i) {
      for (int v = 0; v < vectors; ++v) {
        const Floats dots = __builtin_convertvector(sums[i][v] - weight_offset * x(i)->sum, Floats);
        totals[i][v] = multiply_add(dots, scales_of(*w(i), v) * x(i)->scale, totals[i][v]);
      }
    }
  }
  for (int i = 0; i < pairs; ++i) p.store(token + i / Bands, band + i % Bands * apart, totals[i]);
}
// [endregion]

// Takes `Tokens` at a time while there are so many, and then half as many.
template <int Tokens, int Bands>
void multiply_bands(const Problem& p, int64_t band, int64_t apart, int64_t token = 0) {
  for (; token + Tokens <= p.tokens; token += Tokens) {
    multiply_tile<Tokens, Bands>(p, token, band, apart);
  }
  if constexpr (Tokens > 1) multiply_bands<Tokens / 2, Bands>(p, band, apart, token);
}

// Reads a stretch of bands from `Streams` places at once.
template <int Tokens, int Streams>
void multiply_stretch(const Problem& p, int64_t first, int64_t end) {
  const int64_t apart = (end - first) / Streams;
  for (int64_t i = 0; i < apart; ++i) multiply_bands<Tokens, Streams>(p, first + i, apart);
  if constexpr (Streams > 1) multiply_stretch<Tokens, Streams - 1>(p, first + Streams * apart, end);
}

// Each thread takes one unbroken stretch of the weights.
template <int Tokens, int Streams>
void multiply(Context& context, Tensor out, Tensor in, Tensor weight, Tensor bias) {
  const int64_t tokens = in.size(0), inputs = in.size(1), in_stride = in.stride(0);
  const int64_t bands = weight.size(0), groups = weight.size(1);
  const Scratch room(context, {tokens, groups, sizeof(Rounded)}, Type::byte);
  Rounded* x = room.as<Rounded>();
  const float* rows = in.floats();
  const Problem problem = {out.floats(), x,      weight.as<Int8Tile>(), bias.floats(), tokens,
                           out.size(1),  groups, out.stride(0)};

  if (tokens == 1) {
    round_row(x, rows, inputs);
  } else {
#pragma omp parallel for if (tokens * groups >= 256)
    for (int64_t t = 0; t < tokens; ++t) round_row(x + t * groups, rows + t * in_stride, inputs);
  }
  const int parts = tokens * bands * groups >= 64 ? threads_at_work() : 1;
#pragma omp parallel for schedule(static) if (parts > 1)
  for (int i = 0; i < parts; ++i) {
    for (int64_t token = 0; token < tokens; token += tokens_in_cache) {
      multiply_stretch<Tokens, Streams>(problem.from(token), bands * i / parts,
                                        bands * (i + 1) / parts);
    }
  }
}

}  // namespace pop::fast::dots
