// The functions and variables of an ELF object, and which function uses which. It must have been
// compiled with a section for each.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/emulator/runner/source_files.hpp"

namespace pop_emulator {

struct ObjectSymbol {
  enum Kind { function, variable, read_only, undefined, other };
  struct Use {
    const ObjectSymbol* symbol;
    uint64_t offset;  // in the function that uses it
    bool is_call;
  };

  Kind kind;
  std::string symbol, section;
  uint64_t bytes;
  std::vector<Use> uses;

  // Without result, template arguments and parameters: "std::vector::size". Every operator is
  // "operator", and the type of every lambda is "{}".
  std::string qualified_name() const;
  std::string name() const;  // the last part of that
};

struct Place {
  std::string file;  // empty if it is not in one of the program's own
  int line = 0;
};

class ObjectFile {
 public:
  ObjectFile(const std::string& path, const SourceFiles& sources);

  const std::vector<ObjectSymbol>& symbols() const { return symbols_; }

  // Where the code at each of these offsets comes from: innermost first, if calls were inlined.
  // It starts addr2line, so it is for confirming a suspicion.
  std::vector<std::vector<Place>> places(const ObjectSymbol& function,
                                         const std::vector<uint64_t>& offsets) const;
  Place place(const ObjectSymbol& function, uint64_t offset = 0) const;  // the innermost

 private:
  Place own_place(const std::string& answer) const;

  std::string path_;
  const SourceFiles& sources_;
  std::vector<ObjectSymbol> symbols_;
};

std::string demangled(const std::string& symbol);

}  // namespace pop_emulator
