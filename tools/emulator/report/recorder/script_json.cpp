// A script as the page reads it. report/page/playback.js says what each field means.
#include "tools/emulator/checker/request.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/report/recorder/script.hpp"

namespace pop_emulator::recorder {
namespace {

constexpr const char* kind_names[] = {"read", "write",   "atomic", "line", "line",
                                      "call", "barrier", "signal", "wait", "fault"};

template <class Items, class Spell>
std::string list_of(const Items& items, const Spell& spell) {
  std::string json;
  for (const auto& item : items) json += words(json.empty() ? "" : ",", spell(item));
  return "[" + json + "]";
}

std::string triple(dim3 size) { return words("[", size.x, ",", size.y, ",", size.z, "]"); }

std::string spell_line(const SourceLine& at) {
  return words("{\"file\":", in_quotes(at.file), ",\"line\":", at.line, "}");
}

std::string spell_array(const Array& array) {
  const char* space = array.space == Space::shared     ? "shared"
                      : array.space == Space::constant ? "constant"
                                                       : "global";
  return words("{\"name\":", in_quotes(array.name), ",\"space\":\"", space,
               "\",\"element\":", array.element_bytes, ",\"row\":", array.row_length,
               ",\"bytes\":", array.bytes,
               ",\"skew\":", reinterpret_cast<uintptr_t>(array.begin) % (banks * bank_bytes), "}");
}

// What is no single instruction of a GPU, such as the copy of a struct, gets null.
std::string spell_conflicts(const WarpStep& step, const Array& array) {
  const int size = step.deed.detail;
  if (array.space != Space::shared || step.deed.in_bulk || size > 16 || (size & (size - 1))) {
    return "null";
  }
  const Touch touch = step.deed.kind == Deed::read ? Touch::read : Touch::write;
  Request request{step.deed.pc, touch, size, true, step.lanes, {}};
  size_t i = 0;
  for_each_lane(step.lanes, [&](int n) { request.addresses[n] = step.addresses[i++]; });
  return words(request.bank_conflicts());
}

// Numbers things from 0, as they come.
template <class Key>
struct Numbering {
  std::map<Key, int> numbers;
  std::vector<Key> keys;

  int operator()(const Key& key) {
    const auto [known, is_new] = numbers.try_emplace(key, keys.size());
    if (is_new) keys.push_back(key);
    return known->second;
  }
};

}  // namespace

std::string as_json(const Script& script, const Tape& tape, int slot, int id) {
  Numbering<std::string> patterns;
  Numbering<uintptr_t> objects;
  const auto details = [&](const WarpStep& step) -> std::string {
    const Deed& deed = step.deed;
    if (deed.kind == Deed::call) return "," + in_quotes(reinterpret_cast<const char*>(deed.value));
    if (deed.kind == Deed::barrier || deed.kind == Deed::signal || deed.kind == Deed::wait) {
      return words(",", objects(deed.value), ",", deed.detail);
    }
    if (!deed.is_access()) return "";
    const Array& array = tape.arrays[deed.array];
    const uintptr_t first = step.addresses[0];
    const int pattern = patterns(
        list_of(step.addresses, [&](uintptr_t at) { return static_cast<intptr_t>(at - first); }));
    const auto offset = static_cast<intptr_t>(first - reinterpret_cast<uintptr_t>(array.begin));
    return words(",", int{deed.array}, ",", deed.detail, ",", offset, ",", pattern, ",",
                 int{deed.in_bulk}, ",", spell_conflicts(step, array));
  };
  const auto spell_step = [&](const WarpStep& step) {
    return words("[\"", kind_names[step.deed.kind], "\",", step.place, ",", step.lanes,
                 details(step), "]");
  };
  const std::string warps = list_of(script.warps, [&](const WarpScript& warp) {
    return words("{\"end\":\"", warp.end, "\",\"steps\":", list_of(warp.steps, spell_step), "}");
  });

  const Launch& shape = tape.past->shape;
  return words(
      "{\"id\":", id, ",\"launch\":", tape.launch, ",\"kernel\":", in_quotes(tape.past->kernel),
      ",\"grid\":", triple(shape.grid), ",\"size\":", triple(shape.block),
      ",\"index\":", triple(block_in_gang(shape, tape.gang, slot)),
      ",\"excerpt\":", tape.is_excerpt ? "true" : "false",
      ",\"arrays\":", list_of(tape.arrays, spell_array), ",\"places\":",
      list_of(script.places, [](const auto& lines) { return list_of(lines, spell_line); }),
      ",\"patterns\":", list_of(patterns.keys, [](const std::string& text) { return text; }),
      ",\"warps\":", warps, "}");
}

}  // namespace pop_emulator::recorder
