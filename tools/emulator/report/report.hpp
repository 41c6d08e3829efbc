// The report of `./course emulate` and `./course profile`: one HTML file that needs no other. The
// program records some of its blocks as it runs (recorder/), and the page (page/) draws all views
// from one object of JSON.
#pragma once

#include "common/support/cli/flags.hpp"
#include "common/support/cli/output.hpp"
#include "tools/emulator/predict/profile.hpp"
#include "tools/emulator/runner/program.hpp"
#include "tools/emulator/runner/results.hpp"

namespace pop_emulator {

class Contents;

struct ReportOptions {
  std::string path;           // empty for no report
  std::string launch, block;  // for the stepper, as the user wrote them

  void add_flags(pop::Flags& flags);
};

// Without a path it does nothing.
class Report {
 public:
  // Throws InputError if the options make no sense, or the report would replace another file.
  Report(ReportOptions options, const Words& sources, std::string scratch_file);

  bool is_wanted() const { return !options_.path.empty(); }
  CompileSettings with_recorder(CompileSettings settings) const;
  Words environment() const;  // of the program

  void write(pop::Output& output, const Program& program, const Results& results) const;

  // Predicting records nothing, so this runs the command once more, for a few checked blocks.
  void write(pop::Output& output, const Program& program, const Profile& profile,
             const Words& command) const;

 private:
  Words notes_on_choice(const Contents& contents) const;
  void finish(pop::Output& output, const Program& program, Contents& contents,
              const std::string& summary) const;

  ReportOptions options_;
  const std::string recording_;
};

}  // namespace pop_emulator
