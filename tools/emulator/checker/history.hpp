// The launches, gangs and sites so far, which give a stamp its meaning.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "tools/emulator/checker/stamp.hpp"
#include "tools/emulator/runtime/streams.hpp"

namespace pop_emulator {

struct PastLaunch {
  std::string kernel;
  Launch shape;  // whose pointers are stale
  Mark mark;
  Time start;
};

struct Access : Site {
  Time time;
  const PastLaunch* launch;
  uint64_t gang;    // its number in the launch
  Time gang_start;  // 0 if it is so long ago that we have forgotten
  int number;       // of the thread, in its gang
  int slot, thread;
  bool background;  // then the thread is the one that started the work, if we still know

  bool in_block_of(const Access& other) const {
    return gang_start == other.gang_start && slot == other.slot;
  }
};

class History {
 public:
  // The site's part of a stamp.
  Stamp bits_of(const Site& site) {
    const uint64_t key = reinterpret_cast<uintptr_t>(site.pc) << 8 | uint64_t(site.touch) << 3 |
                         site.block_scope << 2 | site.fenced << 1 | site.tested;
    Recent& recent = recent_[(key >> 8 ^ key >> 18) % std::size(recent_)];
    if (recent.key != key) recent = {key, look_up(key, site)};
    return recent.bits;
  }
  const Site& site_of(Stamp stamp) const { return sites_[site_number(stamp)]; }

  void gang_begins(Time start, uint64_t number);
  const PastLaunch& launch_at(Time time) const;
  Access unpack(Stamp stamp) const;

  std::deque<PastLaunch> launches;  // the last is the present one

 private:
  struct Recent {
    uint64_t key;
    Stamp bits;
  };
  struct PastGang {
    Time start;
    uint64_t number;
  };

  Stamp look_up(uint64_t key, const Site& site);

  Recent recent_[1024] = {};
  Site sites_[most_sites] = {};
  int next_site_[2] = {2, 1};  // for plain reads, and for the rest
  std::unordered_map<uint64_t, int> numbers_;
  std::deque<PastGang> gangs_;
};

}  // namespace pop_emulator
