#include "tools/emulator/runner/survey.hpp"

namespace pop_emulator {

const Declared* Survey::find(std::string_view name, const Test& test) const {
  for (auto [each, end] = outline.equal_range(name); each != end; ++each) {
    if (test(each->second)) return &each->second;
  }
  return nullptr;
}

const Declared* Survey::definition_of(const ObjectSymbol& function, const Test& test) {
  const std::string& name = name_of(function);
  const auto passes = [&](const Declared& d) { return d.kind == Declared::definition && test(d); };
  if (function.kind != ObjectSymbol::function || !find(name, passes)) return nullptr;
  const auto [start, is_new] = starts_.try_emplace(&function);
  if (is_new) start->second = object.place(function);
  const Place& place = start->second;
  const auto is_here = [&](const Declared& d) {
    return d.kind == Declared::definition && is_within(place, *d.file, d.first_line, d.body_line);
  };
  if (find(name, [&](const Declared& d) { return is_here(d) && !test(d); })) return nullptr;
  return find(name, is_here);
}

// A definition takes on the marks of an earlier prototype.
const Declared* Survey::host_definition_of(const ObjectSymbol& function) {
  const auto is_marked = [](const Declared& d) {
    return d.kind == Declared::prototype && d.marks.for_gpu();
  };
  if (find(name_of(function), is_marked)) return nullptr;
  return definition_of(function, [](const Declared& d) { return !d.marks.for_gpu(); });
}

void Survey::report(Breach::Weight weight, const Place& at, const std::string& what,
                    std::string_view advice) {
  if (!at.file.empty()) breaches.push_back({weight, at.file, at.line, what, std::string(advice)});
}

}  // namespace pop_emulator
