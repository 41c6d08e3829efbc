// Each parser gets its samples, a few thousand seeded mutations of them, and every input that once
// broke it.
#include <filesystem>
#include <random>

#include "common/support/testing/testing.hpp"
#include "tools/fuzz/target.hpp"

using namespace pop;
using namespace pop::fuzz;

namespace {

std::string mutated(const Target& target, std::mt19937& random) {
  const auto below = [&](size_t limit) { return random() % limit; };
  const auto sample = [&] { return target.samples[below(target.samples.size())]; };
  std::string input = sample();
  for (size_t changes = 1 + below(3); changes > 0; --changes) {
    const std::string other = sample();
    const size_t at = below(input.size() + 1), length = 1 + below(8);
    switch (below(6)) {
      case 0: input.replace(at, 1, 1, static_cast<char>(random())); break;
      case 1: input.replace(at, 1, 1, static_cast<char>('0' + below(10))); break;
      case 2: input.erase(at, length); break;
      case 3: input.insert(at, other.substr(below(other.size()), 2 * length)); break;
      case 4: input.insert(at, input.substr(at, length)); break;
      default: input.resize(at);
    }
  }
  return input;
}

void try_target(const Target& target, int mutations) {
  for (const std::string& sample : target.samples) CHECK(takes(target, sample));

  std::error_code none_yet;
  const std::string found = testing::source_path("tools/fuzz/found/" + target.name);
  for (const auto& file : std::filesystem::directory_iterator(found, none_yet)) {
    INFO(file.path().string());
    CHECK_NOTHROW(takes(target, testing::file_bytes(file.path())));
  }

  std::mt19937 random(1);  // its numbers are the same in every C++ library
  int taken = 0;
  for (int i = 0; i < mutations; ++i) {
    const std::string input = mutated(target, random);
    INFO(input);
    REQUIRE_NOTHROW(taken += takes(target, input));
  }
  CHECK(taken > mutations / 100);  // or only the refusals were tested
}

}  // namespace

TEST_CASE("any merges file is refused, or gives ids that spell the text") {
  try_target(merges(), 1500);
}

TEST_CASE("the rewriter leaves every line of any source in its place") {
  try_target(rewriter(), 5000);
}

TEST_CASE("the rewriter takes an expression of any length") {
  std::string source;
  for (int i = 0; i < 200'000; ++i) source += "a.";
  CHECK(takes(rewriter(), source + "k<<<1, 1>>>();"));
}

TEST_CASE("any safetensors file is refused, or its tensors lie within it") {
  try_target(safetensors(), 4000);
}

TEST_CASE("any rows in JSON are refused, or are those that a whole parse finds") {
  try_target(rows(), 2000);
}

TEST_CASE("any shard is refused, or gives the tokens of its file") { try_target(shard(), 2000); }

TEST_CASE("any bytes are refused, or give the same tidy text however they are read") {
  try_target(text(), 4000);
}
