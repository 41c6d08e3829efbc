#include "tools/emulator/checker/findings.hpp"

#include <cuda_emulator.h>
#include <execinfo.h>

#include <algorithm>
#include <set>
#include <stdexcept>
#include <tuple>

#include "tools/emulator/checker/listener.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

constexpr const char* fault_names[] = {
    "out-of-bounds",    "use-after-free", "misaligned",      "host-pointer",  "device-pointer",
    "bad-copy",         "bad-free",       "uninitialised",   "race",          "missing-synchronize",
    "barrier",          "shuffle",        "illegal-launch",  "endless-loop",  "assertion",
    "division-by-zero", "stream-race",    "missing-wait",    "missing-fence", "collective",
    "wrong-space",      "instruction",    "illegal-capture", "bad-texture",   "bad-argument"};

struct Ledger {
  std::set<std::tuple<Fault, const void*, const void*, bool>> seen;
  std::set<std::string> blamed;          // a kind of fault and a line
  std::vector<Draft> drafts, published;  // both of this launch
  int64_t due = 0;                       // on the clock of hot.spent
  std::vector<Finding>* collected = nullptr;
  int printed = 0;
};

Ledger& ledger() {
  static Ledger& only = *new Ledger;
  return only;
}

std::string place(const SourceLine& at) {
  return at.line ? words(at.file, ":", at.line) : at.file.empty() ? "(unknown line)" : at.file;
}

std::string wrapped(const std::string& paragraph) {
  constexpr size_t columns = 96;
  std::string text;
  for (size_t from = 0; from < paragraph.size();) {
    size_t to = paragraph.size() - from <= columns ? paragraph.size()
                                                   : paragraph.rfind(' ', from + columns);
    if (to == paragraph.npos || to <= from) to = paragraph.size();
    text += "  " + paragraph.substr(from, to - from) + '\n';
    from = to + 1;
  }
  return text;
}

std::string text_of(const Finding& finding) {
  std::string text = finding.title + (finding.kernel.empty() ? "" : " in " + finding.kernel) + '\n';
  size_t width = 0;
  for (const Evidence& evidence : finding.evidence) width = std::max(width, place(evidence).size());
  for (const Evidence& evidence : finding.evidence) {
    const std::string at = place(evidence);
    text += "  " + at + std::string(width - at.size() + 2, ' ') + evidence.what + '\n';
  }
  return text + wrapped(finding.explanation) + "  See docs/reference/emulator.md#" + finding.kind +
         '\n';
}

// A thread that overruns its array, or skips a barrier, goes on to read what nobody wrote and to
// collide with others. Mending the first fault mends those.
bool follows_from(const Draft& draft, const Draft& other) {
  if (draft.fault == Fault::missing_fence && other.fault == Fault::race) return true;
  if (draft.fault == Fault::missing_wait && other.fault == Fault::barrier) return true;
  if (draft.fault != Fault::uninitialised && draft.fault != Fault::race) return false;
  if (other.fault == Fault::barrier || other.fault == Fault::shuffle ||
      other.fault == Fault::collective)
    return true;
  // No barrier mends a race between blocks, and what does mend it also ends those within one.
  if (other.between_blocks && !draft.between_blocks && other.memory == draft.memory) return true;
  return draft.fault == Fault::uninitialised && other.fault != Fault::uninitialised &&
         other.fault != Fault::division_by_zero;  // which rather follows from it
}

bool same_cause(const Draft& a, const Draft& b) {
  return a.fault != Fault::race && a.title == b.title &&
         ((a.thread >= 0 && a.thread == b.thread) || (a.memory && a.memory == b.memory));
}

// A thread that makes both accesses of a race meets it twice. The second time, the two stand in the
// order of the program, which tells where the barrier belongs.
bool is_mirror_image(const Draft& a, const Draft& b) {
  return a.fault == Fault::race && b.fault == Fault::race && a.thread == b.thread &&
         a.between_blocks == b.between_blocks && a.clues[0].where == b.clues[1].where &&
         a.clues[1].where == b.clues[0].where;
}

void emit(Finding finding) {
  finding.text = text_of(finding);
  if (ledger().collected) return ledger().collected->push_back(std::move(finding));
  ++ledger().printed;
  fflush(stdout);
  fputs(finding.text.c_str(), stderr);
  record_finding(finding);
}

Finding finding_from(const Draft& draft, const std::string& kernel) {
  Finding finding{
      fault_names[static_cast<int>(draft.fault)], draft.title, kernel, {}, draft.explanation, ""};
  for (const Clue& clue : draft.clues) {
    const std::vector<SourceLine> lines = source_lines(clue.where);
    finding.evidence.push_back({source_line(clue.where), clue.what});
    for (size_t i = 1; i < std::min<size_t>(lines.size(), 3); ++i) {
      finding.evidence.push_back({lines[i], "  (called from here)"});
    }
  }
  return finding;
}

}  // namespace

Word::Word(int number) : text(std::to_string(number)) {}
Word::Word(unsigned number) : text(std::to_string(number)) {}
Word::Word(long number) : text(std::to_string(number)) {}
Word::Word(unsigned long number) : text(std::to_string(number)) {}
Word::Word(long long number) : text(std::to_string(number)) {}
Word::Word(unsigned long long number) : text(std::to_string(number)) {}
Word::Word(dim3 size) : text(words("(", size.x, ",", size.y, ",", size.z, ")")) {}
Word::Word(uint3 index) : Word(dim3(index)) {}

std::string join_words(std::initializer_list<Word> parts) {
  std::string text;
  for (const Word& part : parts) text += part.text;
  return text;
}

CallStack call_stack() {
  if (OnBehalfOf::place && !running_block) return *OnBehalfOf::place;
  void* frames[40];
  const int depth = backtrace(frames, std::size(frames));
  return CallStack(frames, frames + depth);
}

bool first_time(Fault fault, const void* pc, const void* other_pc, bool between_blocks) {
  std::unique_lock lock(gpu().mutex, std::defer_lock);
  if (!running_block) lock.lock();  // a launch holds it already
  return !hot.rehearsing && ledger().seen.insert({fault, pc, other_pc, between_blocks}).second;
}

bool was_seen(Fault fault, const void* pc) {
  return ledger().seen.count({fault, pc, nullptr, false});
}

void note_seen(Fault fault, const void* pc) { ledger().seen.insert({fault, pc, nullptr, false}); }

void report(Draft draft) {
  if (hot.rehearsing) return;
  const std::lock_guard lock(gpu().mutex);
  if (listener) draft.noticed_as = listener->notices(draft);
  for (Draft& earlier : ledger().drafts) {
    if (is_mirror_image(earlier, draft)) std::swap(earlier, draft);
  }
  constexpr int64_t a_moment = 300'000'000;
  if (ledger().drafts.empty()) ledger().due = hot.spent + a_moment;
  ledger().drafts.push_back(std::move(draft));
  if (!watch->launching) publish_reports("");
}

void publish_reports_if_due(const std::string& kernel) {
  if (!ledger().drafts.empty() && hot.spent >= ledger().due) publish_reports(kernel, false);
}

void publish_reports(const std::string& kernel, bool launch_is_over) {
  const std::vector<Draft> drafts = std::exchange(ledger().drafts, {});
  std::vector<Draft> causes = std::exchange(ledger().published, {});
  causes.insert(causes.end(), drafts.begin(), drafts.end());
  if (!launch_is_over) ledger().published = causes;
  CallStack all;
  for (const Draft& draft : drafts) {
    for (const Clue& clue : draft.clues)
      all.insert(all.end(), clue.where.begin(), clue.where.end());
  }
  look_up_lines(all);

  std::vector<std::pair<const Draft*, Finding>> findings;
  for (const Draft& draft : drafts) {
    const auto causes_it = [&](const Draft& other) { return follows_from(draft, other); };
    if (std::any_of(causes.begin(), causes.end(), causes_it)) continue;
    bool is_new = true;
    std::set<std::string> lines;
    for (int i = 0; i < draft.culprits; ++i) lines.insert(place(source_line(draft.clues[i].where)));
    const std::string cause = draft.between_blocks ? "blocks" : draft.title;
    for (const std::string& line : lines) {
      is_new &= ledger().blamed.insert(words(kernel, " ", cause, " ", line)).second;
    }
    if (!is_new) continue;

    const auto earlier = std::find_if(findings.begin(), findings.end(), [&](const auto& entry) {
      return same_cause(*entry.first, draft);
    });
    if (earlier != findings.end()) {
      earlier->second.evidence.push_back({source_line(draft.clues[0].where), draft.clues[0].what});
    } else {
      findings.emplace_back(&draft, finding_from(draft, kernel));
    }
  }
  for (auto& [draft, finding] : findings) {
    if (listener) listener->publishes(*draft);
    emit(std::move(finding));
  }
}

void give_up() {
  if (ledger().collected) throw std::runtime_error("the emulator cannot go on after this finding");
  exit(1);
}

int findings_printed() { return ledger().printed; }

std::vector<Finding> collect_findings(const std::function<void()>& job) {
  struct FreshLedger {
    Ledger outer = std::exchange(ledger(), {});
    const cudaError_t fault = gpu().fault;
    ~FreshLedger() {
      ledger() = std::move(outer);
      if (!fault) forget_fault();
    }
  } fresh;
  std::vector<Finding> findings;
  ledger().collected = &findings;
  try {
    job();
  } catch (const std::exception&) {
    if (findings.empty()) throw;  // otherwise it is the program's own answer to the fault
  }
  return findings;
}

}  // namespace pop_emulator
