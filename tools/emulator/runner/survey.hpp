// A checked object beside the outline of its source, and the breaches found in the two so far.
#pragma once

#include <functional>

#include "tools/emulator/runner/messages.hpp"
#include "tools/emulator/runner/object_file.hpp"
#include "tools/emulator/runner/outline.hpp"

namespace pop_emulator {

inline bool is_within(const Place& place, const SourceFile& file, int first_line, int last_line) {
  return place.file == file.name && first_line <= place.line && place.line <= last_line;
}

class Survey {
 public:
  Survey(const std::string& path, const SourceFiles& files)
      : sources(files), object(path, files), outline(outline_of(files)) {}

  const std::string& name_of(const ObjectSymbol& symbol) {
    const auto [entry, is_new] = names_.try_emplace(&symbol);
    if (is_new) entry->second = symbol.name();
    return entry->second;
  }

  // The first declaration of this name that passes the test, or null.
  using Test = std::function<bool(const Declared&)>;
  const Declared* find(std::string_view name, const Test& test) const;

  // The definition that this function was compiled from, if it surely passes the test.
  const Declared* definition_of(const ObjectSymbol& function, const Test& test);
  const Declared* host_definition_of(const ObjectSymbol& function);

  // Does nothing if the place is not the program's own.
  void report(Breach::Weight weight, const Place& at, const std::string& what,
              std::string_view advice);

  const SourceFiles& sources;
  const ObjectFile object;
  const Outline outline;
  Breaches breaches;

 private:
  std::map<const ObjectSymbol*, std::string> names_;
  std::map<const ObjectSymbol*, Place> starts_;
};

}  // namespace pop_emulator
