#include "tools/emulator/checker/request.hpp"

#include <algorithm>

namespace pop_emulator {
namespace {

// The different pieces of memory, each `bytes` long, in which these lanes' accesses begin.
struct Pieces {
  uintptr_t numbers[warpSize];
  int count = 0;

  Pieces(const Request& request, unsigned lanes, int bytes) {
    for_each_lane(lanes & request.lanes, [&](int n) {
      const uintptr_t number = request.addresses[n] / bytes;
      if (std::find(numbers, numbers + count, number) == numbers + count) numbers[count++] = number;
    });
  }
};

bool neighbours_agree(const Request& request, int distance) {
  bool agree = true;
  for_each_lane(request.lanes, [&](int n) {
    const int other = n ^ distance;
    agree &= !(request.lanes >> other & 1) || request.addresses[n] == request.addresses[other];
  });
  return agree;
}

}  // namespace

int Request::sectors() const { return Pieces(*this, lanes, sector_bytes).count; }

int Request::fewest_sectors() const {
  return (Pieces(*this, lanes, size).count * size + sector_bytes - 1) / sector_bytes;
}

// In one pass each bank serves one word, to any number of lanes. Accesses of 8 and 16 bytes go by
// halves and quarters of the warp, or by twice that if neighbouring lanes load the same address.
static int lanes_in_a_pass(const Request& request) {
  const int columns = banks * bank_bytes / std::max(request.size, bank_bytes);
  const bool doubled = columns < warpSize && is_read(request.touch) &&
                       (neighbours_agree(request, 1) || neighbours_agree(request, 2));
  return doubled ? 2 * columns : columns;
}

int Request::passes() const {
  const int together = lanes_in_a_pass(*this);
  int passes = bank_conflicts();
  for (int first = 0; first < warpSize; first += together) {
    passes += (lanes >> first & ~0u >> (warpSize - together)) != 0;
  }
  return passes;
}

int Request::bank_conflicts() const {
  const int piece = std::max(size, bank_bytes), columns = banks * bank_bytes / piece;
  const int together = lanes_in_a_pass(*this);
  int conflicts = 0;
  for (int first = 0; first < warpSize; first += together) {
    const Pieces pieces(*this, ~0u >> (warpSize - together) << first, piece);
    int queue[banks] = {}, passes = 1;
    for (int i = 0; i < pieces.count; ++i)
      passes = std::max(passes, ++queue[pieces.numbers[i] % columns]);
    conflicts += passes - 1;
  }
  return conflicts;
}

}  // namespace pop_emulator
