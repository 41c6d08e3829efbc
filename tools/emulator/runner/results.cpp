#include "tools/emulator/runner/results.hpp"

#include <cmath>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

#include "common/support/strings.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"

namespace pop_emulator {
namespace {

using nlohmann::json;

// A file's name, or the text of an assertion, may be in an older encoding.
std::string as_utf8(const std::string& text) {
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

SourceLine line_from(const json& object) { return {object.at("file"), object.at("line")}; }

Counts counts_from(const json& object) {
  return {object.at("loads"),          object.at("stores"),         object.at("sectors"),
          object.at("fewest_sectors"), object.at("bank_conflicts"), object.at("atomics"),
          object.at("barriers")};
}

Finding finding_from(const json& object) {
  Finding finding{object.at("kind"),        object.at("title"), object.at("kernel"), {},
                  object.at("explanation"), object.at("text")};
  for (const json& item : object.at("evidence")) {
    finding.evidence.push_back({line_from(item), item.at("what")});
  }
  return finding;
}

KernelCounts kernel_from(const json& object) {
  KernelCounts kernel{
      counts_from(object), object.at("kernel"), object.at("launches"), {}, object.at("picture")};
  for (const json& item : object.at("lines")) {
    kernel.lines.push_back({line_from(item), counts_from(item)});
  }
  return kernel;
}

}  // namespace

pop::Words Results::verdict() const {
  pop::Words sentences = unchecked;
  const auto say = [&](const auto&... parts) { sentences.push_back(pop::concat(parts...)); };
  if (exit.timed_out) {
    say("The program was stopped at its time limit", stopped_at, ".");
  } else if (exit.signal == SIGINT || exit.signal == SIGTERM) {
    say("The program was interrupted", stopped_at, ".");
  } else if (exit.signal) {
    say("The program crashed", stopped_at, ": ", strsignal(exit.signal), ".");
  }

  if (!findings.empty()) {
    say("The emulator found ", findings.size(), findings.size() == 1 ? " fault." : " faults.");
  } else if (!complete()) {
    say("The check is not complete. What was checked had no findings.");
  } else if (exit.status != 0) {
    say("The program ended with status ", exit.status, ", and the checker found no fault.");
  } else {
    say("The emulator found no fault.");
  }
  return sentences;
}

Results run_checked(pop::Command command, const Options& options, bool count) {
  const std::string program = std::filesystem::absolute(command.words[0]),
                    path = program + ".results";
  write_scratch_file(path, "");
  command.environment.insert(
      command.environment.end(),
      {"POP_EMULATOR_RESULTS=" + path, "POP_EMULATOR_COUNT=" + std::to_string(count),
       "POP_EMULATOR_ORDER=" + std::string(order_names[static_cast<int>(options.order)]),
       "POP_EMULATOR_SEED=" + std::to_string(options.seed),
       "POP_EMULATOR_STEPS=" + std::to_string(options.step_budget),
       "POP_EMULATOR_BUDGET=" + std::to_string(std::lround(1e3 * options.check_budget)),
       "POP_EMULATOR_PROGRAM=" + program,
       "GLIBC_TUNABLES=glibc.malloc.hugetlb=1",  // large arrays then cost far fewer page faults
       "POP_EMULATOR_SECONDS=" + std::to_string(command.seconds)});

  // The program stops itself at the limit, so that it can hand over what it has found.
  const bool limited = command.seconds > 0;
  if (limited) command.seconds += 10;
  Results results{run_process(command), {}, {}, {}, {}};
  results.exit.timed_out |= limited && results.exit.signal == SIGALRM;
  std::istringstream lines(read_file(path));
  for (std::string line; std::getline(lines, line) && !lines.eof();) {  // whole lines only
    const json object = json::parse(as_utf8(line));
    if (object.contains("kind")) {
      results.findings.push_back(finding_from(object));
    } else if (object.contains("unchecked")) {
      results.unchecked.push_back(object.at("unchecked"));
    } else if (object.contains("warning")) {
      results.warnings.push_back({line_from(object), object.at("warning")});
    } else if (object.contains("stopped")) {
      results.stopped_at = object.at("stopped");
    } else {
      results.kernels.push_back(kernel_from(object));
    }
  }
  return results;
}

}  // namespace pop_emulator
