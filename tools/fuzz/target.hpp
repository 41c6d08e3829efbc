// What must hold of each of our parsers, whatever bytes it is given. The seeded tests and libFuzzer
// both call these.
#pragma once

#include <string>
#include <vector>

namespace pop::fuzz {

struct Target {
  std::string name;
  std::vector<std::string> samples;  // sound inputs, from which others are bred

  // May refuse the input with an InputError. Any other exception is a bug.
  void (*check)(const std::string& input);
};

Target merges();
Target rewriter();
Target rows();
Target safetensors();
Target shard();
Target text();

// Runs the check, and returns whether the parser took the input.
bool takes(const Target& target, const std::string& input);

// Writes the bytes to a temporary file, always the same one, and returns its path.
std::string as_file(const std::string& bytes);

}  // namespace pop::fuzz
