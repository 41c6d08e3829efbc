#include "llm/checkpoint/safetensors.hpp"

#include <cmath>

#include "common/support/files.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Floats = std::vector<float>;

std::string file_of(const std::string& header, const std::string& data) {
  const uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), 8) + header + data;
}

std::string entry(const char* name, const char* type, const char* shape, int begin, int end) {
  return concat('"', name, R"(": {"dtype": ")", type, R"(", "shape": [)", shape,
                R"(], "data_offsets": [)", begin, ", ", end, "]}");
}

Floats read(const Safetensors& file, size_t index, Shape shape) {
  const Floats values(shape.count(), NAN);
  file.read(view(values).reshaped(shape), file.entries().at(index));
  return values;
}

}  // namespace

TEST_CASE("tensors of any shape come back as they were written") {
  const TemporaryFolder folder;
  for (const int64_t rows : {1, 7, 350'001}) {  // the last is longer than a piece
    const Floats a = random_values(rows, rows * 3), b = {-0.0f, 1e-42f};
    write_safetensors(folder / "f", {{"a \"<é>", view(a).reshaped({rows, 3})}, {"b", view(b)}},
                      {{"step", "5"}});
    const Safetensors file(folder / "f");
    CHECK(file.entries()[0].name == "a \"<é>");
    CHECK(read(file, 0, {rows, 3}) == a);
    CHECK(read(file, 1, {2}) == b);
    CHECK(file.metadata("step") == "5");
    CHECK(file.metadata("format") == "pt");
  }
  const std::string before = file_bytes(folder / "f");
  CHECK_THROWS(write_safetensors(folder / "f", {{"a", view(Floats{NAN})}}, {}));
  CHECK(file_bytes(folder / "f") == before);
  CHECK(names_in(folder.path()).size() == 1);
}

TEST_CASE("F16 and BF16 are read, also from odd offsets") {
  const TemporaryFolder folder;
  const std::string header =
      concat('{', entry("bf", "BF16", "1", 7, 9), ',', entry("mask", "U8", "", 0, 1), ',',
             entry("half", "F16", "3", 1, 7), '}');
  const Safetensors file(
      folder.write("f", file_of(header, std::string("x\x00\xc1\x01\x00\xff\x7b\xc0\x3f", 9))));
  CHECK(read(file, 1, {3}) == Floats{-2.5f, 0x1p-24f, 65504});
  CHECK(read(file, 2, {1}) == Floats{1.5f});
}

TEST_CASE("a header must account for every byte, once") {
  const TemporaryFolder folder;
  const std::string a = entry("a", "F32", "1", 0, 4) + ",";
  const std::pair<std::string, const char*> cases[] = {
      {a + entry("a", "F32", "1", 4, 8), "twice"},
      {a + entry("b", "F32", "1", 2, 6), "overlaps"},
      {a + entry("b", "F16", "1", 6, 8), "a hole"},
      {a + entry("b", "F16", "1", 4, 6), "2 bytes after"},
      {a + entry("b", "F32", "2", 4, 12), "cut short"},
      {a + entry("b", "F32", "2", 4, 8), "needs 8 bytes"},
      {a + entry("b", "F32", "4294967296, 4294967296", 4, 4), "overflows"},
      {a + entry("b", "F32", "-1", 8, 4), "a whole number"},
      {a + entry("b", "F31", "1", 4, 8), "not a type"},
      {a + R"("__metadata__": {"step": 1})", "should be text"},
      {a, "not valid JSON"}};
  for (const auto& each : cases) {
    const std::string path = folder.write("f", file_of("{" + each.first + "}", "12345678"));
    CHECK_THROWS_WITH_AS(Safetensors{path}, doctest::Contains(each.second), InputError);
  }
}

TEST_CASE("a file with random damage is read within its bounds, or refused as bad input") {
  const TemporaryFolder folder;
  const std::string good =
      file_of(concat('{', entry("a", "F32", "2, 1", 0, 8), ',', entry("b", "F16", "2", 8, 12), '}'),
              "123456789012");
  int refused = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const Random random = Random(1).stream(trial);
    std::string bytes = good;
    bytes[random.below(0, bytes.size())] =
        trial % 2 ? '0' + random.below(1, 10) : random.below(1, 256);
    if (trial % 5 == 0) bytes.erase(random.below(2, bytes.size()), 1);
    try {
      const Safetensors file(folder.write("f", bytes));
      CHECK(file.entries().back().end <= 12);
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK(refused > 500);
}

TEST_CASE("the checksum is the one that the format states") {
  const Floats a = {1, -2};  // 0x3f800000 + 3 * 0xc0000000
  CHECK(checksums({{"a", view(a)}}) == R"({"a":"10729029632"})");
}
