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
  // The site's part of a stamp. The first form gives 0 unless the site was seen lately.
  Stamp recent_bits_of(const Site& site) const {
    const Recent& recent = recent_[place_of(key_of(site))];
    return recent.key == key_of(site) ? recent.bits : 0;
  }
  Stamp bits_of(const Site& site) {
    const uint64_t key = key_of(site);
    Recent& recent = recent_[place_of(key)];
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

  static constexpr size_t recent_sites = 4096;

  static uint64_t key_of(const Site& site) {
    const uint64_t kind = uint64_t(site.touch) << 4 | site.system_scope << 3 |
                          site.block_scope << 2 | site.fenced << 1 | site.tested;
    return reinterpret_cast<uintptr_t>(site.pc) | kind << 56;
  }
  static size_t place_of(uint64_t key) { return ((key >> 2) + (key >> 60)) % recent_sites; }
  Stamp look_up(uint64_t key, const Site& site);

  Recent recent_[recent_sites] = {};
  Site sites_[most_sites] = {};
  int next_site_[2] = {2, 1};  // for plain reads, and for the rest
  std::unordered_map<uint64_t, int> numbers_;
  std::deque<PastGang> gangs_;
  mutable const PastLaunch* found_ = nullptr;  // by the last search of launch_at()
  mutable Time found_from_ = 0, found_until_ = 0;
};

}  // namespace pop_emulator
