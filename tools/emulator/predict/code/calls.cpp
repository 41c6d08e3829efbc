// The instructions that a call of the emulator or of the C library stands for.
#include <emulator/small_floats.h>

#include "tools/emulator/predict/code/follower.hpp"
#include "tools/emulator/ptx/instruction_set.hpp"

namespace pop_emulator::profiler {
namespace {

// For the instructions of an asm statement that leave no event in the trace.
const Recipe& recipe_of_ptx(std::string_view mnemonic) {
  const auto is = [&](std::string_view patterns) { return ptx::fits_any(mnemonic, patterns); };
  if (is("mov cvta")) return recipes::nothing;
  if (is("ex2 lg2 rcp rsqrt sin cos tanh sqrt div")) return recipes::one_special;
  if (is("cvt.f32.f16 cvt.f32.bf16 cvt.f16x2 cvt.bf16x2 cvt.tf32 cvt.e4m3x2 cvt.e5m2x2"))
    return recipes::logic;
  if (is("cvt.f32 cvt.f64")) return recipes::conversion;
  if (is("*.f16 *.f16x2 *.bf16 *.bf16x2")) return recipes::half_pair;
  if (is("*.f64")) return is("fma") ? recipes::fma64 : recipes::add64;
  if (is("fma mad.f32")) return recipes::fma32;
  if (is("add.f32 sub.f32 mul.f32")) return recipes::add32;
  if (is("mul mad dp2a dp4a")) return recipes::product;
  return is("mbarrier cp fence wgmma bar barrier bra elect") ? recipes::one_other : recipes::logic;
}

// Calls visit with the first word of each instruction, past any label, brace or guard.
template <class Visit>
void for_each_mnemonic(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    std::string_view statement = ptx::next_part(text, ';');
    while (!statement.empty()) {
      const std::string_view word = statement.substr(0, statement.find_first_of(" \t\n{}"));
      statement.remove_prefix(std::min(word.size() + 1, statement.size()));
      if (word.empty() || word[0] == '@' || word.back() == ':') continue;
      if (word[0] != '.') visit(word);
      break;
    }
  }
}

}  // namespace

Value Follower::argument(int n, int size) {
  const int on_stack = n - host_machine.argument_count;
  return read(on_stack < 0 ? Operand::reg(host_machine.arguments[n])
                           : Operand::at(host_machine.stack_pointer, 8 * on_stack),
              size);
}

void Follower::set_result(Value value) {
  registers_[0] = registers_[first_float_register] = value;
  registers_[host_machine.second_result] = registers_[first_float_register + 1] = value;
}

bool Follower::has_event_at(Pc pc) const {
  return next_ < lane_.events.size() && program_.sites[lane_.events[next_].site].pc == pc;
}

void Follower::announce_accesses(Pc pc, Value read_from, Value written_to) {
  uint64_t first[2] = {};
  while (has_event_at(pc)) {
    const Event event = take_event();
    program_.sites[event.site].skips_l1 |= std::exchange(skips_l1_, false);
    const bool writes = program_.sites[event.site].writes();
    if (!first[writes]) first[writes] = event.address;
    memory_.announce(
        (writes ? written_to : read_from).plus(static_cast<int64_t>(event.address - first[writes])),
        event);
  }
}

NodeId Follower::perform_deeds(Pc pc, NodeId input) {
  NodeId result = 0;
  while (has_event_at(pc)) {
    const Event event = take_event();
    const Deed deed = program_.sites[event.site].deed;
    const NodeId node = memory_.perform(event, deed == Deed::copy_store && result ? result : input);
    result = deed == Deed::wgmma ? node : graph_.join(node, result);
  }
  return result ? result : input;
}

// Of a function that we know nothing of, the arguments are what was just put in their registers.
NodeId Follower::inputs_of(const Routine& routine, Pc pc) {
  const bool guess = routine.kind == Routine::unknown;
  Site* const site = has_event_at(pc) ? &program_.sites[lane_.events[next_].site] : nullptr;
  bool is_address = site && site->touches_memory();
  NodeId all = 0;
  for (int n = 0; n < 5; ++n) {
    if (guess ? n < 3 && fresh_ >> host_machine.arguments[n] & 1 : routine.integers >> n & 1) {
      const NodeId node = is_address ? graph_.base_of(argument(n)) : graph_.node_of(argument(n));
      if (std::exchange(is_address, false)) {
        memory_.note_steering(node);
        site->address_from_memory |= graph_[node].from_memory;
      }
      all = graph_.join(all, node);
    }
    if (guess ? n < 3 && fresh_ >> (first_float_register + n) & 1 : n < routine.floats) {
      all = graph_.join(all, graph_.node_of(float_argument(n)));
    }
  }
  return all;
}

Value Follower::call_maths(const Routine& routine) {
  Value inputs[3] = {};
  int count = 0;
  const int size = routine.recipe->instructions[fp64] > 0 ? 8 : 4;
  for (int n = 0; n < routine.floats; ++n)
    inputs[count++] = graph_.part(float_argument(n), 0, size);
  for (int n = 0; n < 2; ++n) {
    if (routine.integers >> n & 1) inputs[count++] = argument(n, 4);
  }
  if (count == 0) return graph_.parameter(number_of(routine.recipe));
  const bool is_power = routine.recipe == &recipes::pow32 || routine.recipe == &recipes::pow64;
  if (is_power && inputs[1] == constant(int64_t{1} << (8 * size - 2))) {  // the bits of 2.0
    return graph_.compute(size == 8 ? recipes::multiply64 : recipes::multiply32, 0, size, inputs[0],
                          inputs[0]);
  }
  return graph_.compute(*routine.recipe, routine.number, size, inputs[0], inputs[1], inputs[2]);
}

Value Follower::call_half_maths(bool on_pairs) {
  const auto op = static_cast<HalfOp>(argument(1, 4).offset);
  const Recipe& recipe = op == HalfOp::negate || op == HalfOp::abs     ? recipes::nothing
                         : op == HalfOp::divide || op >= HalfOp::trunc ? recipes::half_function
                         : !on_pairs                                   ? recipes::half
                         : op == HalfOp::fma                           ? recipes::half_pair_fma
                                                                       : recipes::half_pair;
  const int size = on_pairs ? 4 : 2;
  return graph_.compute(recipe, static_cast<int>(op), 4, argument(2, size), argument(3, size),
                        argument(4, size));
}

// The arguments are as emulator/ptx.h sets them out.
void Follower::call_ptx(Pc pc) {
  const auto* const text = reinterpret_cast<const char*>(argument(0).offset);
  if (!is_in_program(text) || !*text) return;
  program_.contexts[program_.sites[frames_.back().site].context].has_ptx = true;
  const bool has_deeds = has_event_at(pc);
  std::vector<std::pair<Value, int>> outputs;
  NodeId result = 0;
  for (int n = 1; n < 1000; ++n) {
    const Value role = argument(n, 4);
    if (!role.is_constant() || static_cast<int>(role.offset) == ptx_end) break;
    if (role.offset == 0) continue;
    Value value = argument(++n);
    if (role.offset & ptx_written) {
      outputs.emplace_back(value, static_cast<int>(role.offset / ptx_byte));
      value = role.offset & ptx_read ? memory_.load(value, outputs.back().second) : Value{};
    }
    result = graph_.join(result, has_deeds ? graph_.base_of(value) : graph_.node_of(value));
  }
  if (has_deeds) {
    Site& site = program_.sites[lane_.events[next_].site];
    site.skips_l1 = strstr(text, ".cg") || strstr(text, ".cv");
    if (site.deed == Deed::load || site.deed == Deed::copy_load) memory_.note_steering(result);
    result = perform_deeds(pc, result);
  } else {
    for_each_mnemonic(text, [&](std::string_view mnemonic) {
      result = graph_.add(Role::compute, recipe_of_ptx(mnemonic), result);
      graph_[result].live = true;
    });
  }
  if (!result) return;
  graph_[result].registers = static_cast<uint8_t>(outputs.size());
  const Value whole = graph_.value_of(result);
  for (size_t n = 0; n < outputs.size(); ++n) {
    memory_.store(outputs[n].first, outputs[n].second,
                  graph_.part(whole, 64 * static_cast<int>(n), 4));
  }
}

// A WmmaKind, whose last member is the size, is followed by the address of the fragment.
int Follower::fragment_bytes(int argument_of_kind) {
  const Value bytes = memory_.load(argument(argument_of_kind).plus(20), 4);
  return bytes.is_constant() ? std::min(static_cast<int>(bytes.offset), 64) : 32;
}

NodeId Follower::read_fragment(int argument_of_kind) {
  NodeId all = 0;
  for (int at = 0; at < fragment_bytes(argument_of_kind); at += 4) {
    all =
        graph_.join(all, graph_.node_of(memory_.load(argument(argument_of_kind + 1).plus(at), 4)));
  }
  return all;
}

void Follower::call_wmma(Routine::Kind kind, Pc pc) {
  NodeId input = kind == Routine::wmma_multiply ? 0 : graph_.base_of(argument(2));
  if (kind == Routine::wmma_store)
    return void(perform_deeds(pc, graph_.join(input, read_fragment(0))));
  for (int n = 2; n <= 6 && kind == Routine::wmma_multiply; n += 2)
    input = graph_.join(input, read_fragment(n));
  const NodeId result = perform_deeds(pc, input);
  if (!result) return;
  if (kind == Routine::wmma_multiply)
    graph_[result].registers = static_cast<uint8_t>(fragment_bytes(0) / 4);
  for (int at = 0; at < fragment_bytes(0); at += 4) {
    memory_.store(argument(1).plus(at), 4, graph_.part(graph_.value_of(result), 16 * at, 4));
  }
}

void Follower::call_routine(const Routine& routine, Pc pc) {
  const Value first = argument(0);
  switch (routine.kind) {
    case Routine::access: return announce_accesses(pc, first, first);
    case Routine::copy:
    case Routine::fill: {
      const Value second = argument(1), bytes = argument(2);
      announce_accesses(pc, second, first);
      if (routine.kind == Routine::copy) memory_.copy(first, second, bytes.offset);
      if (routine.kind == Routine::fill) memory_.fill(first, second, bytes.offset);
      return set_result(first);
    }
    case Routine::complaint:
    case Routine::shift_complaint:
    case Routine::free: return set_result(constant(1));
    case Routine::skip_l1: return void(skips_l1_ = true);
    case Routine::identity: return set_result(first);
    case Routine::maths: return set_result(call_maths(routine));
    case Routine::half_maths:
    case Routine::half_pair_maths:
      return set_result(call_half_maths(routine.kind == Routine::half_pair_maths));
    case Routine::to_small_float: {  // which takes a float as a double
      const Node given = graph_[graph_.sole_node(float_argument(0))];
      const Value x = given.recipe == &recipes::to_double ? graph_.value_of(given.inputs[0])
                                                          : float_argument(0);
      return set_result(graph_.compute(recipes::narrow_to_half, 0, 4, x));
    }
    case Routine::ptx: return call_ptx(pc);
    case Routine::wmma_load:
    case Routine::wmma_store:
    case Routine::wmma_multiply: return call_wmma(routine.kind, pc);
    default:
      const NodeId input = inputs_of(routine, pc);
      const NodeId result = has_event_at(pc) ? perform_deeds(pc, input)
                                             : graph_.add(Role::compute, recipes::logic, input);
      graph_[result].registers = 1;
      graph_[result].live = true;
      set_result(graph_.value_of(result));
  }
}

}  // namespace pop_emulator::profiler
