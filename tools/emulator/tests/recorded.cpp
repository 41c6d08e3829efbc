// The programs in examples/recorded must print in the emulator what they printed on a GPU.
// compare/recorded.py makes the recordings, and describes their lines.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>
#include <sstream>

#include "common/support/testing/testing.hpp"

using namespace pop::testing;
namespace fs = std::filesystem;

namespace {

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (line.rfind("# ", 0) != 0) lines.push_back(line);
  }
  return lines;
}

bool within(const std::string& ours, const std::string& theirs, double share, double amount) {
  char *our_end = nullptr, *their_end = nullptr;
  const double a = std::strtod(ours.c_str(), &our_end), b = std::strtod(theirs.c_str(), &their_end);
  if (*our_end || *their_end) return ours == theirs;
  if (!std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
  return std::abs(a - b) <= share * std::abs(b) + amount;
}

bool agrees(const std::string& emulated, const std::string& recorded) {
  if (emulated == recorded) return true;
  const size_t colon = recorded.find(": "), tilde = recorded.rfind(" ~", colon);
  if (colon == recorded.npos || tilde == recorded.npos) return false;
  if (emulated.compare(0, colon + 1, recorded, 0, colon + 1) != 0) return false;
  char* end = nullptr;
  const double share = std::strtod(&recorded[tilde + 2], &end);
  const double amount = *end == '+' ? std::strtod(end, &end) : 0;
  if (end != &recorded[colon]) return false;

  std::istringstream ours(emulated.substr(colon + 1)), theirs(recorded.substr(colon + 1));
  std::string a, b;
  while (theirs >> b) {
    if (!(ours >> a) || !within(a, b, share, amount)) return false;
  }
  return !(ours >> a);
}

void compare_lines(const std::vector<std::string>& emulated,
                   const std::vector<std::string>& recorded) {
  CHECK(!recorded.empty());
  CHECK(emulated.size() == recorded.size());
  for (size_t i = 0; i < std::min(emulated.size(), recorded.size()); ++i) {
    if (agrees(emulated[i], recorded[i])) continue;
    FAIL_CHECK(pop::concat("\n  emulator  ", emulated[i], "\n  GPU       ", recorded[i]));
  }
}

}  // namespace

TEST_CASE("a line agrees with its recording only within the tolerance that it states") {
  CHECK(agrees("f ~1e-3: 1000.9 -nan inf", "f ~1e-3: 1000 nan inf"));
  CHECK(agrees("f ~1e-3+1e-6: 1e-7", "f ~1e-3+1e-6: 0"));
  CHECK(!agrees("f ~1e-3: 1e-7", "f ~1e-3: 0"));
  CHECK(!agrees("f ~1e-3: 1001.1", "f ~1e-3: 1000"));
  CHECK(!agrees("f ~1e-3: nan", "f ~1e-3: 1"));
  CHECK(!agrees("f ~1e-3: 1", "f ~1e-3: inf"));
  CHECK(!agrees("f ~1e-3: 1 2", "f ~1e-3: 1"));
  CHECK(!agrees("f ~1e-3: 1", "f ~1e-3: 1 2"));
  CHECK(!agrees("g ~1e-3: 1", "f ~1e-3: 1"));
  CHECK(!agrees("f: 1.0", "f: 1"));
}

TEST_CASE("each emulated operation gives what a GPU gave") {
  std::set<fs::path> programs;
  bool any_recording = false;
  for (const auto& entry :
       fs::directory_iterator(source_path("tools/emulator/examples/recorded"))) {
    if (entry.path().extension() == ".cu") programs.insert(entry.path());
    any_recording |= entry.path().extension() == ".txt";
  }
  if (!any_recording) skip("nothing is recorded: run tools/emulator/compare/recorded.py on a GPU");

  for (const fs::path& program : programs) {
    INFO(program.filename().string());
    const fs::path recording = fs::path(program).replace_extension(".txt");
    if (!fs::exists(recording)) {
      FAIL_CHECK("it has no recording: run tools/emulator/compare/recorded.py on a GPU");
      continue;
    }
    const Finished run = run_program("pop-emulate", {"--arch", "sm_90a", program.string()});
    const bool has_faults = file_bytes(program).find("wrong on purpose") != std::string::npos;
    CHECK_MESSAGE(run.status == (has_faults ? 1 : 0), run.err);
    compare_lines(lines_of(run.out), lines_of(file_bytes(recording.string())));
  }
}
