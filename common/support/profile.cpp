#include "common/support/profile.hpp"

#include <chrono>

namespace pop {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Profile::Profile(Context& context) : context_(context) { context.profile = this; }
Profile::~Profile() { context_.profile = nullptr; }

void Profile::begin(const char* name) {
  const std::string path = open_.empty() ? name : entries_[open_.back().entry].name + "/" + name;
  size_t entry = 0;
  while (entry < entries_.size() && entries_[entry].name != path) ++entry;
  if (entry == entries_.size()) entries_.push_back({path, static_cast<int>(open_.size())});
  ++entries_[entry].calls;
  const runtime::Event start = context_.on_gpu() ? runtime::record_event() : nullptr;
  open_.push_back({entry, seconds_now(), start, nullptr});
}

void Profile::end() {
  Call call = open_.back();
  open_.pop_back();
  if (context_.on_gpu()) {
    call.stop = runtime::record_event();
    in_flight_.push_back(call);
  } else {
    entries_[call.entry].milliseconds += 1e3 * (seconds_now() - call.started);
  }
}

const std::vector<Profile::Entry>& Profile::entries() {
  for (const Call& call : in_flight_) {
    entries_[call.entry].milliseconds += runtime::milliseconds_between(call.start, call.stop);
  }
  in_flight_.clear();
  return entries_;
}

Span::Span(Context& context, const char* name) : context_(context) {
  if (context.fast() && !context.on_gpu()) pace_threads();
  if (context.on_gpu()) runtime::push_range(name);
  if (context.profile) context.profile->begin(name);
}

Span::~Span() {
  if (context_.profile && std::uncaught_exceptions() == 0) context_.profile->end();
  if (context_.on_gpu()) runtime::pop_range();
}

}  // namespace pop
