#include "tools/emulator/predict/code/runs.hpp"

#include "tools/emulator/predict/table.hpp"

namespace pop_emulator::profiler {
namespace {

constexpr int farthest_look = 400;  // in runs

// clang often branches to a jump.
Run& past_jumps(Run& run) {
  const bool only_jumps = run.instructions.size() == 1 && run.last().action == Action::jump;
  return only_jumps && run.target() > run.begin ? past_jumps(run_at(run.target())) : run;
}

void look_ahead(Run* run, Outlook& outlook, int& patience) {
  for (; --patience > 0; run = run->last().action == Action::jump ? &run->taken() : &run->next()) {
    const Action action = run->last().action;
    if (action == Action::leave || action == Action::unknown || !run->target()) {
      outlook.may_return = true;
      return;
    }
    if (action == Action::branch) look_ahead(&run->taken(), outlook, patience);
    if (action != Action::call) continue;
    const Routine::Kind kind = run->callee().kind;
    if (kind == Routine::complaint || kind == Routine::shift_complaint) return;
    const Pc step = kind == Routine::step      ? run->end
                    : kind == Routine::unknown ? first_step_of(run->target())
                                               : nullptr;
    if (step) return outlook.steps.push_back(step);
  }
}

// Past one step at most: the hooks on the way aside, the first call or branch.
Run& first_deed(Run& from) {
  Run* run = &from;
  for (int steps = 0; run->last().action == Action::call && run->target(); run = &run->next()) {
    const Routine::Kind kind = run->callee().kind;
    steps += kind == Routine::step;
    if (steps > 1 || (kind != Routine::step && kind != Routine::free && kind != Routine::access))
      break;
  }
  return *run;
}

bool guards_shift(Run& run) {
  return run.last().action == Action::branch &&
         (run.next().outlook().complaint == Routine::shift_complaint ||
          run.taken().outlook().complaint == Routine::shift_complaint);
}

}  // namespace

Pc Run::target() const {
  return last().a.kind == Operand::immediate ? reinterpret_cast<Pc>(last().a.value) : nullptr;
}

Run& Run::next() { return *(next_ ? next_ : next_ = &past_jumps(run_at(end))); }
Run& Run::taken() { return *(taken_ ? taken_ : taken_ = &past_jumps(run_at(target()))); }

// A function of a shared library has no address until its first call, so we may have to ask again.
const Routine& Run::callee() {
  if (callee_.kind == Routine::unknown && target()) callee_ = routine_at(target());
  return callee_;
}

const Outlook& Run::outlook() {
  if (has_outlook_) return outlook_;
  has_outlook_ = true;
  int patience = farthest_look;
  look_ahead(this, outlook_, patience);
  Run& deed = first_deed(*this);
  const Routine::Kind kind =
      deed.last().action == Action::call ? deed.callee().kind : Routine::unknown;
  if (kind == Routine::complaint || kind == Routine::shift_complaint) outlook_.complaint = kind;
  return outlook_;
}

// A shift is tested twice: by emulator/arithmetic.h, and then by the sanitizer.
bool Run::is_check() {
  if (is_check_ < 0) {
    is_check_ = false;
    for (Run* arm : {&next(), &taken()}) {
      is_check_ |= arm->outlook().complaint != Routine::unknown || guards_shift(first_deed(*arm));
    }
  }
  return is_check_;
}

Run& run_at(Pc pc) {
  static Table& ids = *new Table;
  static auto& runs = *new std::vector<Run*>(1);
  uint32_t& id = ids[hash_of(number_of(pc), 0)];
  if (id) return *runs[id];
  id = static_cast<uint32_t>(runs.size());
  Run& run = *runs.emplace_back(new Run{pc, pc, {}});
  if (!is_in_program(pc)) run.instructions.push_back({Action::unknown, 0});
  while (run.instructions.empty() || run.last().action < Action::branch) {
    const size_t first = run.instructions.size();
    run.end = host_machine.decode(run.end, run.instructions);
    for (size_t n = first; n < run.instructions.size(); ++n) run.instructions[n].end = run.end;
  }
  return run;
}

// One that begins with a loop may jump to its test first.
Pc first_step_of(Pc function) {
  Run& entry = run_at(function);
  Run& run = entry.last().action == Action::jump && entry.target() ? entry.taken() : entry;
  return run.last().action == Action::call && run.callee().kind == Routine::step ? run.end
                                                                                 : nullptr;
}

}  // namespace pop_emulator::profiler
