// The live objects of one kind, so that a stale handle is a finding and not a crash.
#pragma once

#include <map>
#include <memory>

#include "tools/emulator/libraries/call.hpp"

namespace pop_emulator::libraries {

template <class Object>
class Handles {  // use it within library_call()
 public:
  explicit Handles(const char* creator) : creator_(creator) {}

  Object* create(const Object& model) {
    auto object = std::make_unique<Object>(model);
    Object* const handle = object.get();
    live_[handle] = std::move(object);
    return handle;
  }

  Object& find(const void* handle) const {
    if (const auto found = live_.find(handle); found != live_.end()) return *found->second;
    throw Refusal{Outcome::no_handle, "is given a handle that was destroyed, or never created",
                  words("Get one from ", creator_, " first, and destroy it after its last use.")};
  }

  void destroy(const void* handle) { live_.erase(&find(handle)); }

 private:
  const char* creator_;
  std::map<const void*, std::unique_ptr<Object>> live_;
};

}  // namespace pop_emulator::libraries
