#include "llm/data/shards/shard.hpp"

#include <cstring>

#include "common/error.hpp"
#include "tools/fuzz/target.hpp"

namespace pop::fuzz {
namespace {

// Only the first three numbers of the header mean anything. The input leaves out the zeros after
// them, or nearly every change would fall there.
constexpr size_t fields_bytes = 12, header_bytes = 1024;

void check_shard(const std::string& input) {
  std::string bytes = input;
  if (bytes.size() >= fields_bytes) bytes.insert(fields_bytes, header_bytes - fields_bytes, '\0');
  const Shard shard(as_file(bytes));
  const size_t offset = shard.has_header() ? header_bytes : 0;
  expect(shard.size() >= 0 && offset + shard.token_bytes() * shard.size() == bytes.size(),
         "the tokens do not fill the file");
  for (int64_t place = 0; place < shard.size(); ++place) {
    uint32_t token = 0;
    std::memcpy(&token, &bytes[offset + shard.token_bytes() * place], shard.token_bytes());
    expect(shard[place] == token, "the tokens are not those of the file");
  }
}

std::string shard_of(int32_t tokens, bool wide = false) {
  const int32_t fields[] = {wide ? 20240801 : 20240520, wide ? 7 : 1, tokens};
  return std::string(reinterpret_cast<const char*>(fields), fields_bytes) +
         std::string((wide ? 4 : 2) * static_cast<size_t>(tokens), 'x');
}

}  // namespace

Target shard() {
  return {
      "shard",
      {shard_of(0), shard_of(1), shard_of(9), shard_of(3, true), std::string("\x0b\0\x50\xc4", 4)},
      check_shard};
}

}  // namespace pop::fuzz
