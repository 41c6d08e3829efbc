#include "llm/checkpoint/safetensors.hpp"

#include <cmath>

#include "common/buffer.hpp"
#include "common/error.hpp"
#include "tools/fuzz/target.hpp"

namespace pop::fuzz {
namespace {

// An input that begins with { is a header, a line end and the data, and gets the right length put
// before it. Otherwise no header of another length would ever be parsed.
std::string with_length(const std::string& input) {
  if (input.empty() || input[0] != '{') return input;
  const uint64_t length = std::min(input.find('\n'), input.size() - 1) + 1;
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + input;
}

void check_tensor(const Safetensors& file, const Safetensors::Entry& entry) {
  if (entry.shape.size() != 2 || entry.begin == entry.end) return;
  std::vector<float> values(entry.shape[0] * entry.shape[1], NAN);
  file.read(view(values).reshaped({entry.shape[0], entry.shape[1]}), entry);
  for (const float value : values) expect(std::isfinite(value), "a number was left unread");
}

void check_safetensors(const std::string& input) {
  const Safetensors file(as_file(with_length(input)));
  int64_t end = 0;
  for (const Safetensors::Entry& entry : file.entries()) {
    expect(entry.begin == end && entry.end >= end, "the tensors do not follow one another");
    expect(entry.end <= static_cast<int64_t>(input.size()), "a tensor lies outside the file");
    end = entry.end;
    check_tensor(file, entry);
  }
}

}  // namespace

Target safetensors() {
  const std::string one = R"({"w":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]}})";
  const std::string several =
      R"({"__metadata__":{"format":"pt"},"b":{"dtype":"BF16","shape":[1,2],"data_offsets":[8,12]},)"
      R"("a":{"dtype":"F16","shape":[2,2],"data_offsets":[0,8]},)"
      R"("none":{"dtype":"I64","shape":[0],"data_offsets":[12,12]}})";
  const std::string small = one + '\n' + std::string(24, '1');
  return {"safetensors",
          {small, with_length(small), several + '\n' + std::string(12, '2')},
          check_safetensors};
}

}  // namespace pop::fuzz
