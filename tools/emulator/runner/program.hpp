// A stand-alone program, built in the passes that runtime/passes.hpp describes.
#pragma once

#include "tools/emulator/runner/architecture.hpp"
#include "tools/emulator/runner/compiler.hpp"
#include "tools/emulator/runner/messages.hpp"
#include "tools/emulator/runner/source_files.hpp"

namespace pop_emulator {

class Program {
 public:
  // Rewrites the sources, and settles what the settings leave open. Throws as compile_checked does.
  Program(std::string path, const Words& sources, CompileSettings settings);
  Program(const Program&) = delete;

  const CompileSettings& settings() const { return settings_; }
  const std::string& reason_for_architecture() const { return reason_; }  // if it chose a newer one
  Words cuda_sources() const;
  Words own_files() const;  // with the headers, as absolute paths

  std::vector<Need> lacking() const;  // what nvcc would refuse for its architecture

  // It does not fail for a breach of nvcc's rules: the caller weighs those.
  Compiled build();
  const Breaches& breaches() const { return breaches_; }

  // Is one of them about a fault in device code that the checker cannot see, such as a variable
  // that was never set?
  bool warns_of_fault(const std::string& warnings) const;

 private:
  struct Unit {
    enum Language { cuda, cpp_with_runtime, cpp, c };  // all but the first are for the host alone

    std::string stem;  // of the files made from it
    Words files;       // the source, then its own headers
    SourceFiles sources;
    Language language;
  };

  std::vector<Need> lacking_in(const Unit& unit) const;
  void choose_architecture();
  void choose_dialect();
  Words cuda_flags() const;
  Exit compile(const Unit& unit) const;
  Exit compile_host(const Unit& unit) const;
  bool relax_for(const std::string& errors);
  Compiled link() const;
  void write_optimising_script(bool plain) const;

  const std::string path_;
  CompileSettings settings_;
  const Compiler compiler_;
  std::list<Unit> units_;
  std::string reason_;
  bool standard_is_open_, permissive_ = false;
  Words openmp_;  // its flag, if the program uses it
  Breaches breaches_;
};

}  // namespace pop_emulator
