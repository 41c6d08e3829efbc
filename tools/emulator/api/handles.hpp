// What a program holds by a handle is listed while it lives, so a stale handle gives an error.
#pragma once

#include <set>

namespace pop_emulator {

template <class T>
class Listed {
 public:
  Listed() { all().insert(this); }
  Listed(const Listed&) = delete;
  ~Listed() { all().erase(this); }

  static bool exists(const T* handle) { return all().count(handle); }

 private:
  static std::set<const Listed*>& all() {
    static auto& only = *new std::set<const Listed*>;
    return only;
  }
};

}  // namespace pop_emulator
