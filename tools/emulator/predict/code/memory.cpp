#include "tools/emulator/predict/code/memory.hpp"

#include <algorithm>

namespace pop_emulator::profiler {
namespace {

constexpr size_t most_announced = 72;  // the pieces of a struct are announced before any moves
constexpr int64_t longest_copy = 4096;

// Of `size`, which may be no power of two.
int lower_half(int size) { return 1 << (31 - __builtin_clz(size - 1)); }

}  // namespace

Value Memory::read_variable(int64_t address, int size) {
  const uint32_t id = writer_of(address);
  for (int n = 1; n < size; ++n) {
    if (writers_[stack_top - address - n] == id) continue;
    const int half = lower_half(size);
    const Value low = read_variable(address, half);
    return graph_.pair(low, read_variable(address + half, size - half), half);
  }
  if (!id) return graph_.parameter(address);
  const Write& write = writes_[id];
  Value value = graph_.part(write.value, static_cast<int>(address - write.address), size);
  if (loops_.is_carried(id) && !(value.is_constant() && is_on_stack(value))) {
    store(constant(address), size, value = graph_.renamed(value));
  }
  return value;
}

const Memory::Access* Memory::announced(Value address, bool writes) const {
  const size_t oldest = accesses_.size() - std::min(accesses_.size(), most_announced);
  for (size_t n = accesses_.size(); n > oldest; --n) {
    const Access& access = accesses_[n - 1];
    const uint64_t offset = address.plus(-access.address.offset).offset;
    if (access.address.form == address.form && offset < static_cast<uint64_t>(access.size) &&
        program_.sites[access.site].writes() == writes) {
      return &access;
    }
  }
  return nullptr;
}

Value Memory::load(Value address, int size) {
  if (is_on_stack(address.plus(size)) && is_on_stack(address)) {
    if (address.is_constant()) return read_variable(address.offset, size);
    return graph_.compute(recipes::local_access, now(), size, {address.form, 0},
                          constant(address.offset));
  }
  const auto* const bytes = reinterpret_cast<const char*>(address.offset);
  if (address.is_constant() && is_in_program(bytes) && is_in_program(bytes + size - 1)) {
    if (size > 8)
      return graph_.pair(load(address, size / 2), load(address.plus(size / 2), size / 2), size / 2);
    int64_t number = 0;
    memcpy(&number, bytes, size);
    return constant(number);
  }
  if (const Access* access = announced(address, false)) {
    const auto offset = static_cast<int>(address.offset - access->address.offset);
    if (offset + size <= access->size) return graph_.part(access->value, offset, size);
    const int half = lower_half(size);
    const Value low = load(address, half);
    return graph_.pair(low, load(address.plus(half), size - half), half);
  }
  if (address.is_constant() || graph_.is_parameter(address))
    return graph_.parameter(address.hash());
  return graph_.compute(recipes::local_access, 0, size, {address.form, 0},
                        constant(address.offset));
}

void Memory::store(Value address, int size, Value value) {
  if (address.is_constant() && is_on_stack(address) && is_on_stack(address.plus(size))) {
    std::fill_n(&writer_of(address.offset) - (size - 1), size, now());
    return writes_.push_back({address.offset, size, value});
  }
  if (const Access* found = announced(address, true)) {
    const Access access = *found;
    const NodeId data = graph_.add(Role::store_data, recipes::nothing, graph_.node_of(value));
    graph_[data].live = true;
    const Site& site = program_.sites[access.site];
    note_store(site, address, data);
    const int covered = static_cast<int>(access.address.offset + access.size - address.offset);
    if (size > covered)
      store(address.plus(covered), size - covered, graph_.part(value, covered, size - covered));
    if (size != access.size) return;
    at_hand_[hash_of(address.hash(), size, aliases_of(site).epoch)] =
        static_cast<uint32_t>(values_at_hand_.size());
    values_at_hand_.push_back(value);
  } else if (!address.is_constant()) {
    const NodeId base = graph_.base_of(address), data = graph_.node_of(value);
    graph_[graph_.add(Role::store_data, recipes::local_access, base, data)].live = true;
  }
}

// As much as was written in one piece, so that a copy keeps its values whole.
int Memory::piece_at(Value address, int64_t most) {
  int64_t bytes = 4;
  if (address.is_constant() && is_on_stack(address)) {
    const Write& write = writes_[writer_of(address.offset)];
    if (write.size) bytes = write.address + write.size - address.offset;
  } else if (!announced(address, false)) {
    bytes = 8;
  }
  return 1 << (63 - __builtin_clzll(std::min({bytes, most, int64_t{16}})));
}

void Memory::copy(Value to, Value from, int64_t bytes) {
  for (int64_t at = 0, size; at < std::min(bytes, longest_copy); at += size) {
    size = piece_at(from.plus(at), bytes - at);
    store(to.plus(at), static_cast<int>(size), load(from.plus(at), static_cast<int>(size)));
  }
}

void Memory::fill(Value to, Value byte, int64_t bytes) {
  for (int64_t at = 0; at < std::min(bytes, longest_copy); at += 8) {
    store(to.plus(at), static_cast<int>(std::min<int64_t>(8, bytes - at)), byte);
  }
}

// Two pointers to global memory may be the same, unless they are __restrict__.
Memory::Aliases& Memory::aliases_of(const Site& site) {
  const void* const array = site.is_global() && !program_.kernel.restricted ? nullptr : site.region;
  for (Aliases& each : aliases_) {
    if (each.array == array) return each;
  }
  return aliases_.emplace_back(Aliases{array, ++epochs_});
}

void Memory::note_store(const Site& site, Value address, NodeId data) {
  Aliases& aliases = aliases_of(site);
  aliases.epoch = ++epochs_;
  if (std::exchange(aliases.last_form, address.form) != address.form)
    aliases.last_elsewhere = aliases.last_store;
  aliases.last_store = data;
  shared_is_invalid_ |= site.in(Space::shared) && graph_[data].from_invalid;
}

void Memory::forget_all() {
  for (Aliases& aliases : aliases_) aliases = {aliases.array, ++epochs_};
  wide_ = {};
}

void Memory::note_steering(NodeId node) {
  steered_by_memory |= graph_[node].from_memory;
  steered_by_invalid |= graph_[node].from_invalid;
}

NodeId Memory::perform(Event event, NodeId input) {
  const Site& site = program_.sites[event.site];
  const bool waits = site.deed >= Deed::barrier && site.deed <= Deed::fence;
  const bool is_free =
      site.is_bulk() || site.deed == Deed::copy_store || site.deed == Deed::wgmma_operands;
  const NodeId id = graph_.add(Role::deed,
                               waits     ? recipes::branch
                               : is_free ? recipes::nothing
                                         : recipes::one_other,
                               input);
  Node& node = graph_[id];
  node.site = event.site;
  node.address = static_cast<uint32_t>(event.address);
  if (site.touches_memory() && (!site.writes() || site.is_atomic())) {
    node.registers = site.deed > Deed::exchange ? 0 : (site.amount + 3) / 4;
    node.from_memory = true;
    node.from_invalid |= site.in(Space::shared) ? shared_is_invalid_ : is_invalid_(*site.region);
  }
  if (site.deed == Deed::copy_store || site.deed == Deed::bulk_store)
    shared_is_invalid_ |= node.from_invalid;
  if (site.is_atomic()) note_store(site, constant(0), 0);
  if (waits || site.deed == Deed::vote || site.deed == Deed::await_copies ||
      site.deed == Deed::await_mbarrier)
    forget_all();
  return id;
}

// Returns the instruction that makes this access. If that is a wider one, `offset` is the place in
// it.
NodeId Memory::access_node(Value address, Event event, const Aliases& aliases, int& offset) {
  Site& site = program_.sites[event.site];
  const NodeId base = graph_.base_of(address);
  note_steering(base);
  site.address_from_memory |= graph_[base].from_memory;

  int window = site.in(Space::shared) && site.deed != Deed::poll ? 16 : 0;
  const int64_t unknown = static_cast<int64_t>(event.address) - address.offset;
  while (window > static_cast<int>(site.amount) &&
         !(graph_.is_multiple_of(address, window) && unknown % window == 0))
    window /= 2;
  offset = 0;
  uint64_t key = 0;
  if (window > static_cast<int>(site.amount)) {
    key = hash_of(address.form, address.offset & -window, site.writes() ? 0 : aliases.epoch);
    const NodeId wide = wide_[key];
    const auto at = static_cast<uint32_t>(event.address);
    if (wide && graph_[wide].address != at &&
        (!site.writes() || graph_.nodes.size() - wide < 200)) {
      Node& node = graph_[wide];
      const uint32_t width = 2u << (31 - __builtin_clz((node.address ^ at) % window | 1));
      program_.sites[node.site].width = std::max(program_.sites[node.site].width, width);
      ++program_.sites[node.site].joined;
      if (!site.writes()) node.registers = std::max<uint8_t>(node.registers, (width + 3) / 4);
      offset = 1 + static_cast<int>(at % window);
      return wide;
    }
  }
  const NodeId node = perform(event, base);
  ++site.made;
  if (key) wide_[key] = node;
  if (!site.writes())
    graph_[node].inputs[1] =
        address.form == aliases.last_form ? aliases.last_elsewhere : aliases.last_store;
  return node;
}

Value Memory::load_from_gpu(Value address, Event event) {
  const Site& site = program_.sites[event.site];
  if (site.in(Space::constant) && address.is_constant()) return graph_.parameter(address.hash());
  const Aliases aliases = aliases_of(site);
  const uint64_t key = hash_of(address.hash(), site.amount, aliases.epoch);
  if (const uint32_t known = at_hand_[key]; known && site.deed == Deed::load)
    return values_at_hand_[known];
  int offset;
  Value value = graph_.value_of(access_node(address, event, aliases, offset));
  if (offset) value = graph_.part(value, 32 + offset, static_cast<int>(site.amount));
  at_hand_[key] = static_cast<uint32_t>(values_at_hand_.size());
  values_at_hand_.push_back(value);
  return value;
}

void Memory::announce(Value address, Event event) {
  const Site& site = program_.sites[event.site];
  Access access{address, static_cast<int>(site.amount), static_cast<SiteId>(event.site), {}};
  if (int offset; site.writes()) {
    access_node(address, event, aliases_of(site), offset);
  } else {
    access.value = load_from_gpu(address, event);
  }
  accesses_.push_back(access);
}

}  // namespace pop_emulator::profiler
