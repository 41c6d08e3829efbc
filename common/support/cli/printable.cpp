#include "common/support/cli/printable.hpp"

namespace pop {

// The controls are the bytes below a space, DEL, and U+0080 to U+009F. A terminal may take those
// last ones as UTF-8 writes them, after 0xc2, or as single bytes outside any character.
std::string printable(std::string_view text, std::string_view kept) {
  const auto at = [&](size_t i) { return i < text.size() ? text[i] & 0xff : 0; };
  const auto high_control = [](int byte) { return byte >= 0x80 && byte < 0xa0; };
  std::string shown;
  int continuing = 0;  // bytes that the current character still has
  for (size_t i = 0; i < text.size(); ++i) {
    const int byte = at(i);
    const bool continues = continuing > 0 && (byte & 0xc0) == 0x80;
    const bool line_end = byte == '\r' && at(i + 1) == '\n';
    const bool control = byte < ' ' || byte == 0x7f || (high_control(byte) && !continues) ||
                         (byte == 0xc2 && high_control(at(i + 1)));
    if (control && kept.find(line_end ? '\n' : text[i]) == kept.npos) {
      shown += {'\\', 'x', "0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
      continuing = 0;
    } else {
      shown += text[i];
      continuing = continues ? continuing - 1 : (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
    }
  }
  return shown;
}

}  // namespace pop
