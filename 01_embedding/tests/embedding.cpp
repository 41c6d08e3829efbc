#include "01_embedding/embedding.hpp"

#include <sys/mman.h>

#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

struct Case {
  int64_t vocabulary, width, tokens;
  int64_t offset = 0;  // of the tensors from an aligned address, in elements
};

std::vector<Case> cases() {
  std::vector<Case> all{{1, 1, 1},   {5, 8, 0},    {35, 79, 19},
                        {3, 8, 129}, {65, 34, 70}, {9, 8, 33, 1}};
  if (device() == Device::gpu && !emulated()) {
    all.insert(all.end(), {{65, 384, 4'097}, {70'000, 12, 20'011}, {300, 1'000, 515}});
  }
  return all;
}

// Long runs of low ids, and single high ones.
std::vector<int> skewed_ids(const Case& c) {
  std::vector<int> ids;
  for (const float u : Random(c.tokens).uniforms(c.tokens, 0, 1)) {
    ids.push_back(static_cast<int>(double{u} * u * u * u * c.vocabulary));
  }
  if (!ids.empty()) ids.back() = static_cast<int>(c.vocabulary - 1);
  return ids;
}

Tensor matrix_in(const Buffer& buffer, const Case& c, int64_t rows) {
  return buffer.slice(0, c.offset, rows * c.width).reshaped({rows, c.width});
}

}  // namespace

DEVICE_TEST("every lookup copies the rows that the ids name") {
  for_each_version(lookup_versions(), float_types, [](Context& context, auto& version) {
    const Type type = context.type();
    for (const Case& c : cases()) {
      const auto values = random_values(1, c.offset + c.vocabulary * c.width, type);
      const std::vector<int> ids = skewed_ids(c);
      const Buffer in = upload(context, values, view(values).shape, type);
      const Buffer result = poisoned(context, {c.offset + c.tokens * c.width}, type);
      const Buffer on_device = upload_ids(context, ids, c.vocabulary);
      const Tensor table = matrix_in(in, c, c.vocabulary), out = matrix_in(result, c, c.tokens);
      if (!version.takes(context, out, table, on_device)) continue;
      version.code(context, out, table, on_device);

      std::vector<float> expected;
      for (const int id : ids) {
        const auto row = values.begin() + c.offset + id * c.width;
        expected.insert(expected.end(), row, row + c.width);
      }
      CHECK_CLOSE(download(out), expected, 0);
    }
  });
}

DEVICE_TEST("every scatter_add adds every row to what the table held") {
  for_each_version(scatter_add_versions(), float_types, [](Context& context, auto& version) {
    for (const Case& c : cases()) {
      std::vector<float> expected = random_values(1, c.offset + c.vocabulary * c.width + 1);
      const auto terms = random_values(2, c.offset + c.tokens * c.width, context.type());
      const std::vector<int> ids = skewed_ids(c);
      const Buffer sums = upload(context, expected, view(expected).shape);
      const Buffer in = upload(context, terms, view(terms).shape, context.type());
      const Buffer on_device = upload_ids(context, ids, c.vocabulary);
      const Tensor table = matrix_in(sums, c, c.vocabulary), rows = matrix_in(in, c, c.tokens);
      if (!version.takes(context, table, rows, on_device, -0.3f)) continue;
      version.code(context, table, rows, on_device, -0.3f);

      for (int64_t i = 0; i < c.tokens * c.width; ++i) {
        expected[c.offset + ids[i / c.width] * c.width + i % c.width] -= 0.3f * terms[c.offset + i];
      }
      CHECK_CLOSE(download(sums), expected, tolerance(Type::f32, c.tokens));
    }
  });
}

DEVICE_TEST("runs of every length count in full, up to 4,096 copies of one token") {
  std::vector<int> ids;
  std::vector<float> expected;
  for (const int copies : {32, 1, 63, 0, 33, 4096, 31, 64, 2, 97}) {
    ids.insert(ids.begin(), copies, static_cast<int>(expected.size() / 4));
    expected.insert(expected.end(), 4, static_cast<float>(copies));
  }
  const auto tokens = static_cast<int64_t>(ids.size());
  for_each_version(scatter_add_versions(), float_types, [&](Context& context, auto& version) {
    const Buffer table(context, "table", {10, 4}), on_device = upload_ids(context, ids, 10);
    const Buffer ones =
        upload(context, std::vector<float>(4 * tokens, 1), {tokens, 4}, context.type());
    if (!version.takes(context, table, ones, on_device, 1.0f)) return;
    zero(table);
    version.code(context, table, ones, on_device, 1);
    CHECK_CLOSE(download(table), expected, 0);
  });
}

DEVICE_TEST("the fast scatter_add repeats bit for bit") {
  const Case c = emulated() ? Case{50, 8, 600} : Case{500, 64, 20'000};
  Context context(settings(Kernels::fast));
  const Buffer rows = upload(context, random_values(1, c.tokens * c.width), {c.tokens, c.width});
  const Buffer ids = upload_ids(context, skewed_ids(c), c.vocabulary);
  const Buffer table(context, "table", {c.vocabulary, c.width});
  const int threads = cpu_threads();
  std::vector<float> first;
  for (int run = 1; run <= 5; ++run) {
    set_cpu_threads(run);
    zero(table);
    scatter_add(context, table, rows, ids, 0.1f);
    if (run == 1) first = download(table);
    CHECK_CLOSE(download(table), first, 0);
  }
  set_cpu_threads(threads);
}

GPU_TEST("both operations reach rows past the 32-bit limit, in the table and in the batch") {
  need_gpu_gib(19);
  constexpr int64_t width = 1024, rows = (int64_t{1} << 21) + 3;
  Context context(settings(Kernels::fast));
  const Buffer table(context, "table", {rows, width}), batch(context, "batch", {rows, width});
  std::vector<int> each(rows);
  for (int t = 0; t < rows; ++t) each[t] = t;
  const Buffer ids = upload_ids(context, each, rows);
  const std::vector<float> last = random_values(1, width);
  const auto carries_last_row = [&](Tensor to, Tensor from, const std::function<void()>& job) {
    zero(to);
    zero(from);
    copy(from[rows - 1], view(last));
    job();
    CHECK_CLOSE(download(to[rows - 1]), last, 0);
  };
  for_each_version(lookup_versions(), {Type::f32}, [&](Context& gpu, auto& version) {
    carries_last_row(batch, table, [&] { version.code(gpu, batch, table, ids); });
  });
  for_each_version(scatter_add_versions(), {Type::f32}, [&](Context& gpu, auto& version) {
    carries_last_row(table, batch, [&] { version.code(gpu, table, batch, ids, 1); });
  });
}

TEST_CASE("both operations reach a table's rows past the 32-bit limit on the CPU") {
  constexpr int64_t width = 1024, vocabulary = (int64_t{1} << 22) + 3;
  constexpr size_t bytes = vocabulary * width * sizeof(float);  // only a touched page costs memory
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) skip("needs 16 GiB of addresses");
  const Tensor table(memory, {vocabulary, width}, Type::f32, Device::cpu);
  const std::vector<int> ids{vocabulary - 1};
  const std::vector<float> row = random_values(1, width);
  for (const Kernels kernels : {Kernels::plain, Kernels::fast}) {
    Context context(Settings{Device::cpu, kernels});
    zero(table[ids[0]]);
    scatter_add(context, table, view(row).reshaped({1, width}), view(ids));
    CHECK_CLOSE(download(table[ids[0]]), row, 0);
    const Buffer out = poisoned(context, {1, width});
    lookup(context, out, table, view(ids));
    CHECK_CLOSE(download(out), row, 0);
  }
  munmap(memory, bytes);
}

TEST_CASE("more ids than the sort can number are left to the atomic kernel") {
  const Context context;
  for (const int64_t tokens : {int64_t{INT32_MAX}, int64_t{INT32_MAX} + 1}) {
    const Tensor table(nullptr, {5, 1}, Type::f32, Device::gpu);
    const Tensor rows(nullptr, {tokens, 1}, Type::f32, Device::gpu);
    const Tensor ids(nullptr, {tokens}, Type::i32, Device::gpu);
    for (const auto& version : scatter_add_versions().rows) {
      const bool accepted = !version.accepts || version.accepts(context, table, rows, ids, 1);
      CHECK_MESSAGE(accepted == (version.path != Path::gpu_fast || tokens <= INT32_MAX),
                    version.name);
    }
  }
}

KERNEL_TEST("a lookup that outgrows the cache is right in every element") {
  for_each_context(float_types, [](Context& context) {
    if (emulated() && context.architecture() < 90) return;  // they run the same kernel
    constexpr int64_t width = 776;
    const int64_t tokens = context.properties().l2_bytes / (width * size_of(context.type())) + 9;
    const std::vector<float> values = random_values(1, 101 * width, context.type());
    const std::vector<int> ids = Random(2).integers(tokens, 101);
    const Buffer out = poisoned(context, {tokens, width}, context.type());
    const Buffer expected(Context(), "expected", out.shape);
    Context reference(Settings{Device::cpu, Kernels::fast});
    lookup(reference, expected, view(values).reshaped({101, width}), view(ids));
    lookup(context, out, upload(context, values, {101, width}, context.type()),
           upload_ids(context, ids, 101));
    CHECK_CLOSE(download(out), download(expected), 0);
  });
}

DEVICE_TEST("an id outside the vocabulary is refused with its position") {
  Context context(settings(Kernels::plain));
  CHECK_THROWS_WITH_AS(upload_ids(context, {0, 4, 5}, 5), doctest::Contains("id 5 at position 2"),
                       InputError);
  CHECK_THROWS_WITH_AS(upload_ids(context, {-1}, 5), doctest::Contains("id -1 at position 0"),
                       InputError);
}

TEST_CASE("the dispatchers refuse wrong shapes, and on the CPU wrong ids") {
  Context context;
  const Buffer table(context, "table", {5, 4}), rows(context, "rows", {2, 4});
  const std::vector<int> two{0, 1}, three{0, 1, 2}, outside{0, 5};
  CHECK_THROWS(lookup(context, rows, table, view(three)));
  CHECK_THROWS(lookup(context, rows.reshaped({4, 2}), table, view(two)));
  CHECK_THROWS_AS(lookup(context, rows, table, view(outside)), InputError);
  CHECK_THROWS_AS(scatter_add(context, table, rows, view(outside)), InputError);
}

DEVICE_TEST("rows that are not floats are refused on every path") {
  for_each_context({Type::f32}, [](Context& context) {
    const Buffer table(context, "table", {2, 3}), ids = upload_ids(context, {1, 0}, 2);
    for (const Type type : {Type::i32, Type::byte}) {
      const Buffer rows(context, "rows", {2, 3}, type), other(context, "table", {2, 3}, type);
      CHECK_THROWS_WITH(lookup(context, rows, other, ids), doctest::Contains("f32, bf16 or f16"));
      CHECK_THROWS_WITH(scatter_add(context, table, rows, ids),
                        doctest::Contains("f32, bf16 or f16"));
    }
  });
}
