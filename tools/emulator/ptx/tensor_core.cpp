#include "tools/emulator/ptx/tensor_core.hpp"

#include "tools/emulator/runtime/gang.hpp"

namespace pop_emulator::ptx {
namespace {

const float* table_of(SmallFloat format, uint32_t count) {
  auto* const values = new float[count];
  for (uint32_t bits = 0; bits < count; ++bits) values[bits] = from_small_float(format, bits);
  return values;
}

template <int bits, class Decode>
void unpack_with(float* to, size_t stride, const uint32_t* registers, int count, Decode decode) {
  for (int i = 0; i < count; ++i) {
#pragma GCC unroll 4
    for (int shift = 0; shift < 32; shift += bits, to += stride) {
      *to = decode(static_cast<uint32_t>(low_bits(registers[i] >> shift, bits)));
    }
  }
}

Fragments& lane_of(void* const* lanes, int lane) { return *static_cast<Fragments*>(lanes[lane]); }

// Doubles are rounded after each step along k.
void multiply_doubles(const MmaForm& form, void* const* lanes) {
  for (int lane = 0; lane < warpSize; ++lane) {
    for (int i = 0; i < form.m * form.n / warpSize; ++i) {
      const int column = lane % 4 * 2 + i % 2;
      double sum = double_of(lane_of(lanes, lane).sums[i]);
      for (int k = 0; k < form.k; ++k) {
        const uint64_t a = lane_of(lanes, lane / 4 * 4 + k % 4).a[k / 4 * 2 + i / 2];
        const uint64_t b = lane_of(lanes, column * 4 + k % 4).b[k / 4];
        sum = fma(double_of(a), double_of(b), sum);
      }
      lane_of(lanes, lane).sums[i] = bits_of(sum);
    }
  }
}

// Register by register. Four lanes together hold a stretch of one row of a, or one column of b.
void gather_factors(Product& product, const MmaForm& form, void* const* lanes) {
  const int in_warp = warpSize * per_register(form.a);
  const int width = in_warp / 8;  // of such a stretch
  float numbers[warpSize * 32];
  const auto gather = [&](uint64_t(Fragments::*factor)[8], int index, Type type) {
    uint32_t registers[warpSize];
    for (int lane = 0; lane < warpSize; ++lane)
      registers[lane] = (lane_of(lanes, lane).*factor)[index];
    unpack(numbers, 1, type, registers, warpSize);
  };
  for (int index = 0; index < form.m * form.k / in_warp; ++index) {
    const Place place = place_in_a(form, index);
    gather(&Fragments::a, index, form.a);
    for (int group = 0; group < 8; ++group) {
      float* const row = &product.a[(place.row + group) * form.k + place.column];
      for (int i = 0; i < width; i += 4) memcpy(row + i, numbers + group * width + i, 16);
    }
  }
  for (int index = 0; index < form.n * form.k / in_warp; ++index) {
    const Place place = place_in_b(form, index);
    gather(&Fragments::b, index, form.b);
    for (int i = 0; i < width; ++i) {
      float* const row = &product.b[(place.row + i) * form.n + place.column];
#pragma GCC unroll 8
      for (int group = 0; group < 8; ++group) row[group] = numbers[group * width + i];
    }
  }
}

// With 1 and -1 for the bits, the sum is k less twice the number of places in which they differ.
void count_differences(Product& product, const MmaForm& form) {
  for (int i = 0; i < form.m * form.k; ++i) product.a[i] = 1 - 2 * product.a[i];
  for (int i = 0; i < form.n * form.k; ++i) product.b[i] = 1 - 2 * product.b[i];
  product.multiply(form.m, form.n, form.k);
  for (int i = 0; i < form.m * form.n; ++i) product.sums[i] = (form.k - product.sums[i]) / 2;
}

bool copies_are_under_way() {
  const auto& copies = running_block->gang.meetings().copies;
  const int lane_0 = running_block->current->number - running_block->current->lane();
  for (int number = lane_0; number < lane_0 + warpSize; ++number) {
    const auto found = copies.find(number);
    if (found == copies.end()) continue;
    for (const Ticket group : found->second.committed) {
      if (group) return true;
    }
    if (found->second.open) return true;
  }
  return false;
}

void account_for(int multiply_adds) {
  checker::spend(500 + multiply_adds / 2);
  checker::tally(&Counts::tensor_multiply_adds, multiply_adds);
  if (copies_are_under_way()) checker::tally(&Counts::overlapped_multiply_adds, multiply_adds);
}

}  // namespace

bool can_accumulate(const MmaForm& form) {
  const Type a = form.a, b = form.b, d = form.d;
  if (a.bits != b.bits || a.pair || b.pair || d.pair || a.is_float() != b.is_float()) return false;
  if (!a.is_float()) return a.bits <= 8 && d.is_signed() && d.bits == 32;
  if (!a.is_small_float() || (a.bits > 8 && a.kind != b.kind)) return false;
  return d.kind == Type::f32 || (d.kind == Type::f16 && (a.kind == Type::f16 || a.bits == 8));
}

// A tile of 16 rows takes its registers down and then across. A second tile follows the first.
Place place_in_a(const MmaForm& form, int index) {
  const int width = 4 * per_register(form.a), per_tile = 2 * form.k / width;
  if (form.m == 8) return {0, index * width};
  return {index / per_tile * 16 + index % 2 * 8, index % per_tile / 2 * width};
}

Place place_in_b(const MmaForm& form, int index) {
  const int height = 4 * per_register(form.b), per_tile = form.k / height;
  return {index % per_tile * height, index / per_tile * 8};
}

Place place_in_sums(const MmaForm& form, int index) {
  const int row = index / 2 % 2 * 8, column = index % 2, tile = index / 4;
  return form.m == 32 ? Place{row + 16 * tile, column} : Place{row, column + 8 * tile};
}

Product& Product::of_this_core() {
  static thread_local Product* const product = new Product;
  return *product;
}

// Four rows by eight columns at a time, which fill eight of the CPU's vector registers.
void Product::multiply(int m, int n, int k) {
  using Four = float __attribute__((vector_size(16)));
  for (int row = 0; row < m; row += 4) {
    for (int column = 0; column < n; column += 8) {
      Four block[4][2] = {};
      for (int step = 0; step < k; ++step) {
        Four left, right;
        memcpy(&left, &b[step * n + column], sizeof left);
        memcpy(&right, &b[step * n + column + 4], sizeof right);
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) {
          block[i][0] += a[(row + i) * k + step] * left;
          block[i][1] += a[(row + i) * k + step] * right;
        }
      }
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) {
        memcpy(&sums[(row + i) * n + column], &block[i][0], sizeof(Four));
        memcpy(&sums[(row + i) * n + column + 4], &block[i][1], sizeof(Four));
      }
    }
  }
}

void unpack(float* to, size_t stride, Type type, const uint32_t* registers, int count) {
  const auto whole = [type](uint32_t bits) { return float(int64_t(widened(bits, type))); };
  if (type.kind == Type::bf16) {
    unpack_with<16>(to, stride, registers, count, [](uint32_t bits) { return from_bf16(bits); });
  } else if (type.kind == Type::f16) {
    static const float* const halves = table_of(SmallFloat::f16, 1 << 16);
    unpack_with<16>(to, stride, registers, count, [](uint32_t bits) { return halves[bits]; });
  } else if (type.kind == Type::tf32) {
    unpack_with<32>(to, stride, registers, count, [](uint32_t bits) { return from_tf32(bits); });
  } else if (type.is_float()) {
    static const float* const tables[] = {table_of(SmallFloat::e4m3, 256),
                                          table_of(SmallFloat::e5m2, 256)};
    const float* const table = tables[type.kind == Type::e5m2];
    unpack_with<8>(to, stride, registers, count, [=](uint32_t bits) { return table[bits]; });
  } else if (type.bits == 8) {
    unpack_with<8>(to, stride, registers, count, whole);
  } else if (type.bits == 4) {
    unpack_with<4>(to, stride, registers, count, whole);
  } else {
    unpack_with<1>(to, stride, registers, count, whole);
  }
}

uint64_t add_to_other_accumulator(const MmaForm& form, uint64_t old, float sum) {
  if (form.d.is_float()) {
    const float total = (form.c.kind == Type::f32 ? float_of(old) : from_f16(old)) + sum;
    return form.d.kind == Type::f32 ? __float_as_uint(total) : nearest_f16(total);
  }
  const int64_t total = with_sign(old, 32) + static_cast<int64_t>(sum);
  return low_bits(form.saturate ? std::clamp<int64_t>(total, INT_MIN, INT_MAX) : total, 32);
}

void multiply_fragments(void* const* lanes) {
  const MmaForm& form = *lane_of(lanes, 0).form;
  if (running_block->checked) account_for(form.m * form.n * form.k);
  if (form.a.kind == Type::f64) return multiply_doubles(form, lanes);

  Product& product = Product::of_this_core();
  gather_factors(product, form, lanes);
  form.exclusive_or ? count_differences(product, form) : product.multiply(form.m, form.n, form.k);
  for (int index = 0; index < form.m * form.n / warpSize; ++index) {
    const Place place = place_in_sums(form, index);
    const float* const first = &product.sums[place.row * form.n + place.column];
    for (int lane = 0; lane < warpSize; ++lane) {
      uint64_t& sum = lane_of(lanes, lane).sums[index];
      sum = add_to_accumulator(form, sum, first[lane / 4 * form.n + lane % 4 * 2]);
    }
  }
}

size_t work_of_a_warp(const MmaForm& form, int warps) {
  const Type type = form.a;
  const Factors factors = !type.is_float()          ? Factors::int8
                          : type.kind == Type::f64  ? Factors::fp64
                          : type.kind == Type::tf32 ? Factors::tf32
                          : type.kind == Type::bf16 ? Factors::bf16
                          : type.kind == Type::f16  ? Factors::fp16
                                                    : Factors::fp8;
  const int k = form.k * std::min(type.bits, 8) / 8;  // narrower integers are that much quicker
  return tensor_work(factors, size_t{2} * form.m * form.n * k / warps);
}

void multiply_in_warp(const char* name, Fragments& mine) {
  if (tracer) trace(Deed::mma, nullptr, work_of_a_warp(*mine.form, 1));
  run_collective(name, warpSize, &mine, multiply_fragments);
}

}  // namespace pop_emulator::ptx
