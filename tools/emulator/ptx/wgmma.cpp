// A warpgroup's matmul. Its sums are there at once. The checker holds its reads of shared memory,
// and its accumulators, to be in flight until the wait.
#include "tools/emulator/ptx/accumulators.hpp"
#include "tools/emulator/ptx/spaces.hpp"
#include "tools/emulator/ptx/tensor_core.hpp"

namespace pop_emulator::ptx {
namespace {

constexpr int warpgroup_size = 4 * warpSize;

constexpr Background wgmma_reads{
    "wgmma",
    "Its tiles must stay as they are until wgmma.commit_group and a wgmma.wait_group that covers "
    "that group. wait_group N leaves the newest N groups in flight.",
    "The wait tells only that warpgroup that the wgmma is over. After it, let the warpgroup arrive "
    "at a barrier for which the tile's next writer waits.",
    true};

struct Warpgroups {
  struct One {
    GroupsInFlight reads;
    int started = 0;  // instructions
  };
  std::unordered_map<int, One> by_first_thread;
};

Warpgroups::One& warpgroup_of(const Call& call) {
  const int first = call.thread.number - call.thread.id % warpgroup_size;
  return state_of_gang<Warpgroups>(call).by_first_thread[first];
}

// Says where a factor lies in shared memory, in blocks of 8 rows of `span` bytes.
struct Descriptor {
  uint32_t start, leading, stride, shift, span;

  explicit Descriptor(uint64_t bits)
      : start((bits & 0x3fff) << 4),
        leading((bits >> 16 & 0x3fff) << 4),
        stride((bits >> 32 & 0x3fff) << 4),
        shift(bits >> 49 & 7),
        span(bits >> 62 ? 256 >> (bits >> 62) : 16) {}

  // Where k runs along the rows: the first or second 16 bytes of this row of a, or column of b.
  uint32_t along(int line, int half) const {
    return start + line / 8 * stride + line % 8 * span + half * (span == 16 ? leading : 16);
  }

  // Where k runs down them: at this k, the lines from 8 `eight` on.
  uint32_t down(int eight, int k) const {
    if (span == 16) return start + eight * stride + k % 8 * span + k / 8 * leading;
    return start + 16 * eight / span * leading + 16 * eight % span + k % 8 * span + k / 8 * stride;
  }
};

// A factor in shared memory, and its place in the Product.
struct Factor {
  Descriptor descriptor;
  Type type;
  bool transposed;
  float* to;
  size_t line_stride, k_stride;
};

void check_chunks(const char* tile, std::vector<int>& offsets, Ticket work) {
  std::sort(offsets.begin(), offsets.end());
  for (size_t first = 0, last = 0; first < offsets.size(); first = ++last) {
    while (last + 1 < offsets.size() && offsets[last + 1] <= offsets[last] + 16) ++last;
    checker::bulk_access(tile + offsets[first], offsets[last] + 16 - offsets[first], Touch::read,
                         work);
  }
}

// Reads the lines from `first` to `end`, in chunks of 16 bytes.
void read_lines(const Factor& factor, int first, int end, Ticket work) {
  const Descriptor& place = factor.descriptor;
  const char* const tile = static_cast<const char*>(shared_pointer(place.start));
  const auto for_each_chunk = [&](const auto& visit) {
    for (int line = first; line < end; ++line) {
      for (int half = 0; half < 2; ++half) {
        const int k =
            factor.transposed ? line % 8 + 8 * half : half * 4 * per_register(factor.type);
        const uint32_t address =
            factor.transposed ? place.down(line / 8, k) : place.along(line, half);
        visit(static_cast<int>(swizzled(address, place.span, place.shift) - place.start),
              factor.transposed ? line / 8 * 8 : line, k);
      }
    }
  };
  if (work) {
    std::vector<int> offsets;
    offsets.reserve(2 * size_t(end - first));
    for_each_chunk([&](int offset, int, int) { offsets.push_back(offset); });
    check_chunks(tile, offsets, work);
  }
  for_each_chunk([&](int offset, int line, int k) {
    uint32_t chunk[4];
    memcpy(chunk, tile + offset, sizeof chunk);
    unpack(factor.to + line * factor.line_stride + k * factor.k_stride,
           factor.transposed ? factor.line_stride : factor.k_stride, factor.type, chunk, 4);
  });
}

struct Wgmma {
  MmaForm form;
  Slots d, a;  // a is four registers, or a descriptor
  Slot b, adds, sign_a, sign_b, transpose_a = zero_slot, transpose_b = zero_slot;

  bool a_in_registers() const { return a.size() == 4; }
};

struct WgmmaThread {
  const Wgmma& wgmma;
  const Machine& machine;
};

const Machine& machine_of(void* const* threads, int n) {
  return static_cast<const WgmmaThread*>(threads[n])->machine;
}

void check_descriptor(void* const* threads, Slot slot, bool transposed) {
  const Machine& first = machine_of(threads, 0);
  for (int n = 1; n < warpgroup_size; ++n) {
    if (machine_of(threads, n)[slot] == first[slot]) continue;
    const OnBehalfOf other(machine_of(threads, n).call.thread);
    return complain(first.call, Fault::collective, "threads that disagree on a wgmma's descriptor",
                    "gives another than the first of its warpgroup",
                    "All 128 threads describe the same whole tile. The hardware picks each warp's "
                    "16 rows from it.");
  }
  const Descriptor place(first[slot]);
  if (transposed || place.span == 16 || place.start % place.span + 32 <= place.span) return;
  complain(first.call, Fault::misaligned, "misaligned descriptor of a wgmma",
           words("starts ", place.start % place.span, " bytes into a swizzled row of ", place.span),
           "One wgmma takes 32 bytes of each row, and they must not cross its end. A descriptor "
           "counts in units of 16 bytes, so each step along k adds 2 to it.");
}

void read_a_from_registers(Product& product, const Wgmma& wgmma, void* const* threads) {
  for (int index = 0; index < 4; ++index) {
    const Place place = place_in_a(wgmma.form, index);
    for (int group = 0; group < warpgroup_size / 4; ++group) {
      uint32_t four[4];
      for (int i = 0; i < 4; ++i) four[i] = machine_of(threads, 4 * group + i).word(wgmma.a[index]);
      const int row = group / 8 * 16 + group % 8 + place.row;
      unpack(&product.a[row * wgmma.form.k + place.column], 1, wgmma.form.a, four, 4);
    }
  }
}

// Each thread must know that the tiles have arrived. To ask them all would be slow, so each
// instruction asks others: one of the warpgroup for b, and one of each warp for its rows of a.
void read_factors(Product& product, const Wgmma& wgmma, void* const* threads) {
  const Machine& m = machine_of(threads, 0);
  const MmaForm& form = wgmma.form;
  Ticket work = 0;
  int asked = 0;
  if (m.call.block.checked) {
    Warpgroups::One& group = warpgroup_of(m.call);
    if (!group.reads.open) group.reads.open = checker::background_begins(wgmma_reads);
    work = group.reads.open;
    asked = (warpgroup_size - 1 + 37 * (group.started++ % warpgroup_size)) % warpgroup_size;
    check_descriptor(threads, wgmma.b, m.holds(wgmma.transpose_b));
    if (!wgmma.a_in_registers()) check_descriptor(threads, wgmma.a[0], m.holds(wgmma.transpose_a));
    checker::spend(form.n * (100 + 8 * form.k));
  }
  for (int warp = 0; warp < 4 && !wgmma.a_in_registers(); ++warp) {
    const OnBehalfOf reader(machine_of(threads, warp * warpSize + asked % warpSize).call.thread);
    read_lines({Descriptor(m[wgmma.a[0]]), form.a, m.holds(wgmma.transpose_a), product.a,
                size_t(form.k), 1},
               16 * warp, 16 * warp + 16, work);
  }
  if (wgmma.a_in_registers()) read_a_from_registers(product, wgmma, threads);
  const OnBehalfOf reader(machine_of(threads, asked).call.thread);
  read_lines(
      {Descriptor(m[wgmma.b]), form.b, m.holds(wgmma.transpose_b), product.b, 1, size_t(form.n)}, 0,
      form.n, work);
}

// Warp w has rows 16 w to 16 w + 15, as so many results of mma side by side.
void add_sums(const Product& product, const Wgmma& wgmma, const Machine& m, int thread) {
  const MmaForm& form = wgmma.form;
  const int row = thread / warpSize * 16 + thread % warpSize / 4;
  const float* const first = &product.sums[row * form.n + thread % 4 * 2];
  const uint64_t kept = m.holds(wgmma.adds) ? ~uint64_t{0} : 0;
  for (int pair = 0; pair < form.n / 4; ++pair) {
    const float* const sums = first + pair % 2 * 8 * form.n + pair / 2 * 8;
    if (form.d.kind == Type::f16) {
      uint64_t& both = m[wgmma.d[pair]];
      both = add_to_accumulator(form, (both & kept) >> 16, sums[1]) << 16 |
             add_to_accumulator(form, both & kept, sums[0]);
    } else {
      uint64_t &left = m[wgmma.d[2 * pair]], &right = m[wgmma.d[2 * pair + 1]];
      left = add_to_accumulator(form, left & kept, sums[0]);
      right = add_to_accumulator(form, right & kept, sums[1]);
    }
  }
}

void multiply_in_warpgroup(void* const* threads) {
  const Wgmma& wgmma = static_cast<const WgmmaThread*>(threads[0])->wgmma;
  const Machine& m = machine_of(threads, 0);
  const MmaForm& form = wgmma.form;
  Product& product = Product::of_this_core();
  read_factors(product, wgmma, threads);
  if ((m.integer(wgmma.sign_a) < 0) != (m.integer(wgmma.sign_b) < 0)) {
    for (int i = 0; i < form.m * form.k; ++i) product.a[i] = -product.a[i];
  }
  product.multiply(form.m, form.n, form.k);
  checker::tally(&Counts::tensor_multiply_adds, form.m * form.n * form.k);
  checker::tally(&Counts::wgmma_multiply_adds, form.m * form.n * form.k);
  for (int n = 0; n < warpgroup_size; ++n) add_sums(product, wgmma, machine_of(threads, n), n);
}

Run decode_mma_async(Decoder& decoder) {
  Wgmma wgmma{};
  MmaForm& form = wgmma.form;
  if (!decoder.take_shape(form.m, form.n, form.k)) decoder.malformed("lacks a shape");
  for (Type* type : {&form.d, &form.a, &form.b}) *type = decoder.type();
  form.c = form.d;
  form.saturate = decoder.take("satfinite");
  if (form.m != 64 || form.n % 8 || form.n < 8 || form.n > 256 || form.k * form.a.bits != 256 ||
      form.a.bits < 8 || !can_accumulate(form)) {
    decoder.malformed("does not exist in this shape and these types");
  }
  wgmma.d = decoder.list(form.n * form.d.bits / 64);
  wgmma.a = decoder.list(decoder.next_is_list() ? 4 : 1);
  wgmma.b = decoder.value();
  wgmma.adds = decoder.value();
  wgmma.sign_a = form.a.is_float() ? decoder.value() : zero_slot;
  wgmma.sign_b = form.a.is_float() ? decoder.value() : zero_slot;
  if (form.a.bits == 16 && !wgmma.a_in_registers()) wgmma.transpose_a = decoder.value();
  if (form.a.bits == 16) wgmma.transpose_b = decoder.value();
  return [wgmma](Machine& m) {
    if (m.call.block.checked) accumulators_in_flight(m, wgmma.d);
    if (tracer) {
      const int rows = wgmma.form.n + (wgmma.a_in_registers() ? 0 : wgmma.form.m);  // of 32 bytes
      trace(Deed::wgmma_operands, nullptr, rows * 32 / 4);
      trace(Deed::wgmma, nullptr, work_of_a_warp(wgmma.form, 4));
    }
    WgmmaThread mine{wgmma, m};
    run_collective("wgmma.mma_async", warpgroup_size, &mine, multiply_in_warpgroup, true);
  };
}

// These three change no result, so only checked threads meet at them.
void fence_registers(Machine& m) {
  if (!m.call.block.checked) return;
  accumulators_fenced();
  run_collective("wgmma.fence", warpgroup_size, &m, [](void* const*) {});
}

void commit_matmuls(Machine& m) {
  trace(Deed::commit_wgmma);
  if (!m.call.block.checked) return;
  accumulators_committed();
  run_collective("wgmma.commit_group", warpgroup_size, &m, [](void* const* threads) {
    warpgroup_of(static_cast<Machine*>(threads[0])->call).reads.commit();
  });
}

void wait_for_matmuls(const Call& call, int pending) {
  trace(Deed::await_wgmma, nullptr, pending);
  if (!call.block.checked) return;
  struct Waiter {
    const Call& call;
    int pending;
  } mine{call, pending};
  accumulators_awaited(pending);
  run_collective("wgmma.wait_group", warpgroup_size, &mine, [](void* const* threads) {
    const Waiter& first = *static_cast<Waiter*>(threads[0]);
    warpgroup_of(first.call).reads.wait(first.pending, first.call.thread.id, warpgroup_size);
  });
}

}  // namespace

Run decode_wgmma(Decoder& decoder) {
  if (decoder.is("wgmma.mma_async.sync.aligned")) return decode_mma_async(decoder);
  if (decoder.is("wgmma.fence.sync.aligned")) return fence_registers;
  if (decoder.is("wgmma.commit_group.sync.aligned")) return commit_matmuls;
  if (!decoder.is("wgmma.wait_group.sync.aligned")) return {};
  return [pending = decoder.value()](Machine& m) { wait_for_matmuls(m.call, m.integer(pending)); };
}

}  // namespace pop_emulator::ptx
