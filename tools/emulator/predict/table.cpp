#include "tools/emulator/predict/table.hpp"

namespace pop_emulator::profiler {

uint32_t& Table::insert(size_t at, uint64_t key) {
  if (2 * ++used_ <= last_) return (entries_[at] = {key, 0}).value;
  std::vector<Entry> old(4 * entries_.size());
  old.swap(entries_);
  last_ = entries_.size() - 1;
  used_ = 0;
  for (const Entry& entry : old) {
    if (entry.key) (*this)[entry.key] = entry.value;
  }
  return (*this)[key];
}

}  // namespace pop_emulator::profiler
