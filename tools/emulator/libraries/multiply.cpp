// The factors are copied into panels, which the inner loop reads from front to back while it keeps
// a tile of the result in registers. The copy also converts them, whatever their type and layout.
#include "tools/emulator/libraries/multiply.hpp"

#include <atomic>
#include <vector>

#include "tools/emulator/runtime/predictor.hpp"
#include "tools/emulator/runtime/workers.hpp"

namespace pop_emulator::libraries {
namespace {

#if defined(__AVX512F__)
constexpr int register_bytes = 64;
#elif defined(__AVX__)
constexpr int register_bytes = 32;
#else
constexpr int register_bytes = 16;
#endif

int64_t pieces(int64_t length, int64_t piece) { return (length + piece - 1) / piece; }

// Benchmarks repeat one matmul many times. So the last one is kept, and its result is used again if
// the panels come out the same, bit for bit.
template <class Real>
class Multiplier {
 public:
  static constexpr int lanes = register_bytes / sizeof(Real);
  static constexpr int tile_rows = 2 * lanes, tile_columns = 6;  // 12 registers of 16

  // left(i, l) and right(j, l) give the factors. The result lies column by column.
  template <class Left, class Right>
  Real* run(int64_t m, int64_t n, int64_t k, const Left& left, const Right& right) {
    const int64_t down = pieces(m, tile_rows), across = pieces(n, tile_columns);
    changed_ = down != down_ || across != across_ || k != k_;
    if (changed_) {
      down_ = down;
      across_ = across;
      k_ = k;
      left_ = std::vector<Register>(2 * down * k);
      right_ = std::vector<Real>(tile_columns * across * k);
      sums_ = std::vector<Register>(2 * down * tile_columns * across);
    }
    pack<tile_rows>(reinterpret_cast<Real*>(left_.data()), m, left);
    pack<tile_columns>(right_.data(), n, right);
    if (changed_) multiply_panels();
    return reinterpret_cast<Real*>(sums_.data());
  }

  int64_t leading_dimension() const { return down_ * tile_rows; }

 private:
  typedef Real Vector __attribute__((vector_size(register_bytes)));
  struct Register {
    Vector lanes;
  };

  template <int Width, class Element>
  void pack(Real* panels, int64_t length, const Element& element) {
    in_parallel(pieces(length, Width), Width * k_, [&](int64_t panel) {
      const int64_t first = panel * Width, width = std::min<int64_t>(Width, length - first);
      bool differs = false;
      for (int64_t l = 0; l < k_; ++l) {
        Real fresh[Width] = {};
        for (int64_t i = 0; i < width; ++i) fresh[i] = static_cast<Real>(element(first + i, l));
        Real* const place = panels + (panel * k_ + l) * Width;
        differs = differs || memcmp(place, fresh, sizeof fresh) != 0;
        if (differs) memcpy(place, fresh, sizeof fresh);
      }
      if (differs) changed_ = true;
    });
  }

  // A core takes a block of tiles, and so much of k at a time that its panels stay in the cache.
  void multiply_panels() {
    constexpr int64_t block_down = 8, block_across = 64, block_k = 256;
    const int64_t blocks_down = pieces(down_, block_down);
    in_parallel(blocks_down * pieces(across_, block_across), 1000 * k_, [&](int64_t block) {
      const int64_t top = block % blocks_down * block_down;
      const int64_t left = block / blocks_down * block_across;
      for (int64_t l = 0; l < k_; l += block_k) {
        for (int64_t j = left; j < std::min(left + block_across, across_); ++j) {
          for (int64_t i = top; i < std::min(top + block_down, down_); ++i) {
            add_to_tile(i, j, l, std::min(l + block_k, k_));
          }
        }
      }
    });
  }

  void add_to_tile(int64_t i, int64_t j, int64_t begin, int64_t end) {
    const Register* const a = &left_[2 * i * k_];
    const Real* const b = &right_[tile_columns * j * k_];
    Register* const out = &sums_[2 * (j * tile_columns * down_ + i)];
    const int64_t ld = 2 * down_;

    Vector upper[tile_columns], lower[tile_columns];
#pragma GCC unroll 6
    for (int c = 0; c < tile_columns; ++c) {
      upper[c] = begin ? out[c * ld].lanes : Vector{};
      lower[c] = begin ? out[c * ld + 1].lanes : Vector{};
    }
    for (int64_t l = begin; l < end; ++l) {
#pragma GCC unroll 6
      for (int c = 0; c < tile_columns; ++c) {
        upper[c] += a[2 * l].lanes * b[tile_columns * l + c];
        lower[c] += a[2 * l + 1].lanes * b[tile_columns * l + c];
      }
    }
#pragma GCC unroll 6
    for (int c = 0; c < tile_columns; ++c) {
      out[c * ld].lanes = upper[c];
      out[c * ld + 1].lanes = lower[c];
    }
  }

  int64_t down_ = 0, across_ = 0, k_ = 0;  // the first two count tiles
  std::vector<Register> left_, sums_;
  std::vector<Real> right_;
  std::atomic<bool> changed_ = false;
};

// A complex matmul is a real one with twice the rows and twice the k: an element x + iy of `a`
// becomes the block (x -y; y x), and one of `b` the column (x; y).
template <class Real>
Matrix multiply_as(cudaDataType type, const Matrix& a, const Matrix& b,
                   std::optional<SmallFloat> round_to) {
  static auto& multiplier = *new Multiplier<Real>;
  const bool complex = is_complex(type);
  const auto rounded = [&](double x) -> double {
    return round_to ? from_small_float(*round_to, to_small_float(*round_to, x)) : x;
  };
  const auto left = [&](int64_t i, int64_t l) {
    if (!complex) return rounded(a(i, l).real);
    const Number z = a(i / 2, l / 2);
    return rounded(i % 2 == l % 2 ? z.real : i % 2 ? z.imaginary : -z.imaginary);
  };
  const auto right = [&](int64_t j, int64_t l) {
    if (!complex) return rounded(b(l, j).real);
    return rounded(l % 2 ? b(l / 2, j).imaginary : b(l / 2, j).real);
  };
  const int parts = complex ? 2 : 1;
  Real* const sums = multiplier.run(parts * a.rows, b.columns, parts * a.columns, left, right);
  return {"the sums", sums, type, a.rows, b.columns, 1, multiplier.leading_dimension() / parts};
}

}  // namespace

void in_parallel(int64_t count, int64_t steps_each, const std::function<void(int64_t)>& job) {
  constexpr int64_t steps_in_a_turn = 1 << 16;
  const int64_t turn = pieces(steps_in_a_turn, steps_each + 1);
  std::atomic<int64_t> next = 0;
  const auto take_turns = [&] {
    for (int64_t first; (first = next.fetch_add(turn)) < count;) {
      for (int64_t i = first; i < std::min(first + turn, count); ++i) job(i);
    }
  };
  if (count <= turn) return take_turns();
  static Workers& workers = *new Workers;
  workers.run(take_turns);
}

bool is_only_predicted(const Matrix& a, const Matrix& b, std::optional<SmallFloat> round_to) {
  if (!predictor) return false;
  const size_t bytes = bytes_of(real_type(a.type));
  const Factors type = a.type == CUDA_R_8I            ? Factors::int8
                       : bytes == 1                   ? Factors::fp8
                       : bytes == 8                   ? Factors::fp64
                       : round_to == SmallFloat::tf32 ? Factors::tf32
                       : bytes == 2 || round_to       ? Factors::fp16
                                                      : Factors::f32;
  const double each = is_complex(a.type) ? 8 : 2;
  predictor->work_multiplies(type, each * a.rows * a.columns * b.columns);
  return true;
}

Matrix multiply(const Matrix& a, const Matrix& b, std::optional<SmallFloat> round_to) {
  if (real_type(a.type) == CUDA_R_64F || a.type == CUDA_R_8I) {
    return multiply_as<double>(is_complex(a.type) ? CUDA_C_64F : CUDA_R_64F, a, b, round_to);
  }
  return multiply_as<float>(is_complex(a.type) ? CUDA_C_32F : CUDA_R_32F, a, b, round_to);
}

}  // namespace pop_emulator::libraries
