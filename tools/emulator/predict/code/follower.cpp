#include "tools/emulator/predict/code/follower.hpp"

#include <algorithm>

namespace pop_emulator::profiler {
namespace {

constexpr int most_runs_between_events = 10'000;

bool leads_to(Run& run, const Site* step) {
  const std::vector<Pc>& steps = run.outlook().steps;
  return step && std::count(steps.begin(), steps.end(), step->pc) > 0;
}

void mark_what_is_needed(std::vector<Node>& nodes) {
  for (size_t id = nodes.size() - 1; id > 0; --id) {
    if (!nodes[id].live) continue;
    for (const NodeId input : nodes[id].inputs) nodes[input].live = true;
  }
  nodes[0].live = false;
}

}  // namespace

Follower::Follower(Program& program, const Lane& lane, const IsInvalid& is_invalid)
    : program_(program),
      lane_(lane),
      weights_(lane.weights()),
      memory_(graph_, loops_, program, is_invalid) {
  path_.visits.resize(program.sites.size());
}

Path Follower::follow(const Launch& launch) {
  registers_[host_machine.stack_pointer] =
      constant(Memory::stack_top - 4096 - host_machine.pushed_by_call);
  registers_[host_machine.arguments[0]] = constant(reinterpret_cast<intptr_t>(launch.function));
  registers_[host_machine.arguments[1]] = graph_.parameter(0);
  frames_.push_back({});

  Run* run = &run_at(reinterpret_cast<Pc>(launch.run_thread));
  for (size_t last = 0, idle = 0; run;) {
    loops_.arrive(run->begin, frames_.size());
    while (guards_.size() > frames_.back().guards && run->begin >= guards_.back().until)
      guards_.pop_back();
    graph_.origin.guard = guards_.empty() ? 0 : guards_.back().branch;
    for (const Instruction& instruction : run->instructions) execute(instruction);
    idle = std::exchange(last, next_) == next_ ? idle + 1 : 0;
    run = idle < most_runs_between_events ? go_on(*run) : find_the_way_again();
  }
  mark_what_is_needed(graph_.nodes);
  path_.nodes = std::move(graph_.nodes);
  path_.steered_by_memory = memory_.steered_by_memory;
  path_.steered_by_invalid = memory_.steered_by_invalid;
  return std::move(path_);
}

Value Follower::address_of(const Operand& operand) {
  const Value base = registers_[operand.base].plus(operand.value);
  if (operand.index == no_register) return base;
  return graph_.sum(base, graph_.scaled(registers_[operand.index], 1 << operand.shift, 8), 8);
}

Value Follower::read(const Operand& operand, int size) {
  switch (operand.kind) {
    case Operand::in_register: return graph_.part(registers_[operand.base], 0, size);
    case Operand::in_memory: return memory_.load(address_of(operand), size);
    default: return narrowed(constant(operand.value), size);
  }
}

void Follower::write(const Operand& operand, int size, Value value) {
  if (operand.kind == Operand::in_memory) memory_.store(address_of(operand), size, value);
  if (operand.kind != Operand::in_register) return;
  registers_[operand.base] = value;
  fresh_ |= uint64_t{1} << operand.base % 64;
}

void Follower::execute(const Instruction& instruction) {
  const Action action = instruction.action;
  if (action >= Action::branch) return void(graph_.origin.pc = instruction.end);
  const int size = instruction.size,
            from_size = instruction.from_size ? instruction.from_size : size;
  const Operand& to = instruction.to;
  graph_.origin.pc = instruction.end;
  if (action == Action::address_of)
    return write(to, size, narrowed(address_of(instruction.a), size));
  const Value a = read(instruction.a, from_size);
  if (action == Action::move) return write(to, size, a);

  const Value b = read(instruction.b, size), c = read(instruction.c, size);
  switch (action) {
    case Action::extend_signed:
      return write(to, size,
                   a.is_constant() ? narrowed(constant(with_sign(a.offset, from_size)), size) : a);
    case Action::merge_low:
      return write(to, size, graph_.pair(a, graph_.part(registers_[to.base], 2, 2), 2));
    case Action::pack: return write(to, size, graph_.pair(a, b, size));
    case Action::compare:
    case Action::test:
    case Action::float_compare: return void(flags_ = {action, size, a, b});
    case Action::set:
      last_bool_ = {predicate(graph_, flags_, instruction.condition), flags_};
      return write(to, size, last_bool_.first);
    case Action::select: {
      const Value choice = predicate(graph_, flags_, instruction.condition);
      if (choice.is_constant()) return write(to, size, choice.offset ? a : b);
      const bool is_choice = a.is_constant() && b.is_constant() && a.offset + b.offset == 1;
      return write(to, size,
                   is_choice ? choice : graph_.compute(recipes::logic, 0, 4, choice, a, b));
    }
    case Action::copy_block: return memory_.copy(read(to, 8), a, c.offset);
    case Action::fill_block: return memory_.fill(read(to, 8), a, c.offset);
    default: write(to, size, operate(graph_, instruction, a, b, c));
  }
}

const Site* Follower::next_step() {
  for (size_t n = next_; n < lane_.events.size(); ++n) {
    const Site& site = program_.sites[lane_.events[n].site];
    if (site.deed == Deed::step) return &site;
  }
  return nullptr;
}

Event Follower::take_event() {
  const Event event = lane_.events[next_];
  path_.visits[event.site] += graph_.origin.weight = weights_[next_++];
  return event;
}

Run* Follower::go_on(Run& run) {
  switch (run.last().action) {
    case Action::branch: return branch(run);
    case Action::call: return call(run);
    case Action::leave: return leave();
    case Action::jump:
      if (run.target()) return jump(run, run.taken());
      --path_.lost;  // a switch, whose table we need not read
      graph_[graph_.add(Role::branch, recipes::local_access)].live = true;
      [[fallthrough]];
    default: return find_the_way_again();
  }
}

// The trace tells which way the thread went.
Run* Follower::branch(Run& run) {
  Run &next = run.next(), &taken = run.taken();
  const Site* const step = next_step();
  const bool is_check = run.is_check();
  const Value condition = is_check ? Value{} : predicate(graph_, flags_, run.last().condition);
  bool is_taken = leads_to(taken, step);
  if (is_taken == leads_to(next, step)) {
    is_taken = is_check ? next.outlook().complaint != Routine::unknown
               : condition.is_constant() && taken.outlook().may_return == next.outlook().may_return
                   ? condition.offset != 0
                   : taken.outlook().may_return && !next.outlook().may_return;
  }
  // With no step in either arm, it is the host's way to convert an unsigned number.
  const bool is_hidden =
      flags_.action == Action::test && leads_to(taken, step) && leads_to(next, step);
  const bool is_real =
      !is_check && !is_hidden && !(flags_.action == Action::float_compare && condition == Value{});
  // A comparison may reach its branch by way of a bool, as clang's `a && b` does.
  const bool by_bool = !condition.is_constant() && condition == last_bool_.first;
  const Flags& compared = by_bool ? last_bool_.second : flags_;
  if (is_real && loops_.needs_test(next.begin, taken.begin, frames_.size(), condition, compared) &&
      !condition.is_constant()) {
    const NodeId node = graph_.add(Role::branch, recipes::branch, graph_.node_of(condition));
    graph_[node].live = true;
    memory_.note_steering(node);
    const Pc until = std::max(next.begin, taken.begin);
    if (taken.begin > run.begin) guards_.push_back({node, until});
  }
  return jump(run, is_taken ? taken : next);
}

Run* Follower::jump(Run& from, Run& to) {
  if (to.begin > from.begin) return &to;
  const Site* const head = next_step();
  loops_.go_round(to.begin, from.end, frames_.size(), memory_.now(), head ? head->most_trips : 0);
  guards_.resize(frames_.back().guards);
  return &to;
}

Run* Follower::call(Run& run) {
  Pc target = run.target();
  Routine routine = run.callee();
  if (!target) {
    const Value pointer = read(run.last().a, 8);
    if (pointer.is_constant()) routine = routine_at(target = reinterpret_cast<Pc>(pointer.offset));
  }
  if (routine.kind == Routine::step) return take_step(run);
  if (routine.kind == Routine::unknown) {
    const Site* const step = next_step();
    const bool goes_deeper = step && program_.contexts[step->context].depth > frames_.back().depth;
    if (!target && goes_deeper) return enter(run, run), --path_.lost, find_the_way_again();
    // On the way into the kernel lie a few functions of emulator/launch.h, which have no hooks.
    if (is_in_program(target) && (next_ == 0 || first_step_of(target)))
      return enter(run, run_at(target));
  }
  call_routine(routine, run.end);
  fresh_ = 0;
  graph_.origin.site = frames_.back().site;
  graph_.origin.weight = frames_.back().weight;
  return &run.next();
}

Run* Follower::enter(Run& from, Run& callee) {
  Value& stack_pointer = registers_[host_machine.stack_pointer];
  Frame frame = frames_.back();
  frame.resume = &from.next();
  frame.stack_pointer = stack_pointer;
  frame.frame_pointer = registers_[host_machine.frame_pointer];
  frame.guards = guards_.size();
  frames_.push_back(frame);
  stack_pointer = stack_pointer.plus(-host_machine.pushed_by_call);
  return &callee;
}

Run* Follower::leave() {
  const Frame frame = frames_.back();
  if (!frame.resume) return nullptr;
  frames_.pop_back();
  registers_[host_machine.stack_pointer] = frame.stack_pointer;
  registers_[host_machine.frame_pointer] = frame.frame_pointer;
  guards_.resize(frame.guards);
  graph_.origin.site = frames_.back().site;
  graph_.origin.weight = frames_.back().weight;
  return frame.resume;
}

Run* Follower::take_step(Run& run) {
  if (!has_event_at(run.end)) return find_the_way_again();
  Frame& frame = frames_.back();
  frame.site = graph_.origin.site = take_event().site;
  frame.weight = graph_.origin.weight;
  if (next_ == 1) graph_[graph_.add(Role::turn, recipes::prologue)].live = true;
  frame.depth = program_.contexts[program_.sites[frame.site].context].depth;
  fresh_ = 0;
  return &run.next();
}

// Goes on at the thread's next step, and counts no more than its deeds up to there.
Run* Follower::find_the_way_again() {
  const Site* const step = next_step();
  while (next_ < lane_.events.size() && &program_.sites[lane_.events[next_].site] != step) {
    memory_.perform(take_event(), 0);
  }
  if (!step) return nullptr;
  ++path_.lost;
  const uint32_t depth = program_.contexts[step->context].depth;
  while (frames_.back().depth > depth && frames_.back().resume) leave();
  if (frames_.back().depth < depth) {
    Value& stack_pointer = registers_[host_machine.stack_pointer];
    registers_[host_machine.frame_pointer] = stack_pointer.plus(-64);
    stack_pointer = stack_pointer.plus(-8192);
  }
  Run resumed{static_cast<Pc>(step->pc), static_cast<Pc>(step->pc), {}};
  return take_step(resumed);
}

Path follow(Program& program, const Launch& launch, const Lane& lane, const IsInvalid& is_invalid) {
  return Follower(program, lane, is_invalid).follow(launch);
}

}  // namespace pop_emulator::profiler
