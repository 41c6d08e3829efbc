#include "tools/emulator/report/report.hpp"

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "common/error.hpp"
#include "common/support/pictures/report.hpp"
#include "tools/emulator/report/contents.hpp"

namespace pop_emulator {
namespace {

using pop::concat;
using pop::Json;

constexpr double seconds_of_skimming = 20;  // with the host's own code

// "3,1" gives "3,1,0".
std::string block_index(const std::string& text) {
  Words parts = pop::split(text, ',');
  const auto is_number = [](const std::string& part) {
    return part.size() <= 10 && part.find_first_not_of("0123456789") == part.npos &&
           std::stoll(part) <= INT32_MAX;
  };
  if (parts.size() > 3 || parts.size() != std::count(text.begin(), text.end(), ',') + size_t{1} ||
      !std::all_of(parts.begin(), parts.end(), is_number)) {
    throw pop::InputError("--block takes a block's index, such as 7 or 3,1,0, and not ", text);
  }
  parts.resize(3, "0");
  return concat(std::stoll(parts[0]), ',', std::stoll(parts[1]), ',', std::stoll(parts[2]));
}

// The stepper shows nothing of the program after this launch.
int64_t last_launch_to_record(const Profile& profile, const std::string& wanted) {
  int64_t launch = 0, last = 0;
  std::vector<bool> seen(profile.kernels.size());
  for (const Activity& activity : profile.timeline) {
    if (activity.kind != Activity::kernel) continue;
    if (std::to_string(++launch) == wanted) return launch;
    if (activity.profile < 0 || seen[activity.profile]) continue;
    seen[activity.profile] = true;
    last = launch;
  }
  return last;
}

// Blocks that were left out leave zeros behind, and those can lead a sound kernel astray.
bool may_come_from_skimming(const Json& finding, const Profile& profile) {
  const std::string kernel = finding["kernel"];
  if (kernel.empty()) return finding["kind"] != "illegal-launch";
  for (const char* kind : {"assertion", "division-by-zero", "endless-loop"}) {
    if (finding["kind"] == kind) return true;
  }
  return std::any_of(profile.kernels.begin(), profile.kernels.end(), [&](const KernelProfile& k) {
    return k.depends_on_skipped_data && kernel == k.kernel;
  });
}

}  // namespace

void ReportOptions::add_flags(pop::Flags& flags) {
  flags.add("--report", path, "Write an HTML file to explore, with a stepper")
      .add("--launch", launch, "For the stepper: a launch's number from 1, or a kernel's name")
      .add("--block", block, "For the stepper: a block's index, such as 3,1,0");
}

Report::Report(ReportOptions options, const Words& sources, std::string scratch_file)
    : options_(std::move(options)), recording_(std::move(scratch_file)) {
  if (!is_wanted() && !(options_.launch + options_.block).empty()) {
    throw pop::InputError("--launch and --block have no effect without --report FILE.html");
  }
  if (!options_.block.empty()) options_.block = block_index(options_.block);
  if (is_wanted()) pop::expect_room_for_report(options_.path, sources);
}

CompileSettings Report::with_recorder(CompileSettings settings) const {
  if (is_wanted()) settings.libraries.push_back("-Wl,--undefined=pop_emulator_start_recorder");
  return settings;
}

Words Report::environment() const {
  if (!is_wanted()) return {};
  return {"POP_EMULATOR_RECORDING=" + std::filesystem::absolute(recording_).string(),
          "POP_EMULATOR_LAUNCH=" + options_.launch, "POP_EMULATOR_BLOCK=" + options_.block};
}

Words Report::notes_on_choice(const Contents& contents) const {
  const Json& data = contents.data;
  if (!options_.launch.empty() && data["chosen"].empty()) {
    return {concat("--launch ", options_.launch, " names no kernel or launch that was recorded.")};
  }
  Words notes;
  for (const size_t id : data["chosen"]) {
    const Json& block = data["blocks"][id];
    const std::vector<int64_t> at = block["index"];
    if (options_.block.empty() || options_.block == concat(at[0], ',', at[1], ',', at[2])) continue;
    notes.push_back(concat("The stepper shows another block of ",
                           block["kernel"].get<std::string>(), ": its grid has no block (",
                           options_.block, "), or that one did not run."));
  }
  return notes;
}

void Report::finish(pop::Output& output, const Program& program, Contents& contents,
                    const std::string& summary) const {
  for (const std::string& note : notes_on_choice(contents)) {
    output.note(note);
    contents.add_note(note);
  }
  pop::expect_room_for_report(options_.path, program.own_files());  // the run may have made a file
  pop::write_file(options_.path, contents.page(summary));
  output.note("Wrote ", options_.path);
}

void Report::write(pop::Output& output, const Program& program, const Results& results) const {
  if (!is_wanted()) return;
  Contents contents(program);
  contents.add_findings(results.findings);
  contents.add_recording(recording_);
  contents.add_counts(results.kernels);
  const Words verdict = results.verdict();
  for (size_t i = 0; i + 1 < verdict.size(); ++i) contents.add_note(verdict[i]);
  finish(output, program, contents, verdict.back());
}

void Report::write(pop::Output& output, const Program& program, const Profile& profile,
                   const Words& command) const {
  if (!is_wanted()) return;
  Contents contents(program);
  contents.add_profile(profile);

  // A launch that failed is not in the timeline, and is the one to look at.
  const int64_t last =
      profile.failure.empty() ? last_launch_to_record(profile, options_.launch) : INT64_MAX;
  if (last > 0) {
    const Words variables = environment() + Words{concat("POP_EMULATOR_SKIM=", last)};
    Options checking;
    checking.step_budget = 0;
    const Results results = run_checked({command, variables, seconds_of_skimming}, checking, true);
    contents.add_findings(results.findings);
    contents.add_recording(recording_);
    if (results.exit.signal || results.exit.status) {
      contents.add_note(concat("The run for the stepper ",
                               results.exit.timed_out ? "took too long" : "ended early",
                               results.stopped_at, ", so launches may be missing there."));
    }
  }

  Json& findings = contents.data["findings"];
  const auto doubtful = [&](const Json& finding) {
    return may_come_from_skimming(finding, profile);
  };
  findings.erase(std::remove_if(findings.begin(), findings.end(), doubtful), findings.end());
  if (!findings.empty()) {
    output.note("The report shows ", findings.size(), findings.size() == 1 ? " fault" : " faults",
                " that a few blocks had. ./course emulate looks for all.");
  }
  finish(output, program, contents,
         concat("All times are predicted for the ", profile.gpu.name,
                profile.gpu.calibrated ? "" : ", from its published figures",
                ". Nothing here was measured."));
}

}  // namespace pop_emulator
