// Runs an asm statement: takes its operands in, goes through its steps, and hands its outputs back.
#include <cctype>
#include <cstdarg>
#include <map>
#include <unordered_map>

#include "tools/emulator/checker/watch.hpp"
#include "tools/emulator/ptx/accumulators.hpp"
#include "tools/emulator/ptx/spaces.hpp"

namespace pop_emulator {
namespace ptx {
namespace {

struct Arguments {
  int count = 0;
  bool any_text = false;
  int roles[most_operands];
  uint64_t values[most_operands];
};

// As in "wgmma...m64n%0k16".
bool has_operand_in_word(const char* text) {
  for (const char* at = text; (at = strchr(at, '%')); ++at) {
    const bool in_word = at > text && (std::isalnum(static_cast<uint8_t>(at[-1])) || at[-1] == '.');
    if (in_word && std::isdigit(static_cast<uint8_t>(at[1]))) return true;
  }
  return false;
}

std::string with_constants_pasted(const char* text, const Arguments& arguments) {
  std::string pasted;
  while (*text) {
    char* end = nullptr;
    const bool names_one = text[0] == '%' && std::isdigit(static_cast<uint8_t>(text[1]));
    const long n = names_one ? strtol(text + 1, &end, 10) : arguments.count;
    const int role = n < arguments.count ? arguments.roles[n] : 0;
    if (role & (ptx_number | ptx_text)) {
      pasted += role & ptx_text ? as_pointer(arguments.values[n])
                                : words(static_cast<long long>(arguments.values[n]));
      text = end;
    } else {
      pasted += *text++;
    }
  }
  return pasted;
}

const Statement& parsed(const Call& call, const char* text, const Arguments& arguments) {
  struct Cache {
    std::unordered_map<const char*, const Statement*> by_address;
    std::map<std::string, Statement> by_text;
  };
  static thread_local Cache* const cache = new Cache;
  const auto known = cache->by_address.find(text);
  if (known != cache->by_address.end()) return *known->second;

  const bool varies = arguments.any_text || has_operand_in_word(text);
  const std::string whole = varies ? with_constants_pasted(text, arguments) : text;
  Rejection rejection;
  try {
    auto found = cache->by_text.find(whole);
    if (found == cache->by_text.end()) {
      found = cache->by_text.emplace(whole, parse_statement(whole)).first;
    }
    if (!varies) cache->by_address[text] = &found->second;
    return found->second;
  } catch (const Rejection& caught) {
    rejection = caught;  // a fiber must not be left for good inside a handler
  }
  reject(call, rejection);
}

struct LastingValues {
  std::map<std::pair<int, std::string>, uint64_t> by_thread_and_name;
};

uint64_t& lasting_value(const Call& call, const LastingRegister& wanted) {
  auto& values = state_of_gang<LastingValues>(call).by_thread_and_name;
  const std::pair key(call.thread.number, wanted.name);
  if (!wanted.declared_here && !values.count(key)) {
    reject(call, {Rejection::not_covered, "comes to " + wanted.name + ", which no .reg declares"});
  }
  return values[key];
}

// A loop within a statement has none of the compiler's hooks, which find those that never end.
void count_turn(const Machine& machine, const Statement& statement) {
  if (!machine.call.block.checked) return;
  if (hot.searching) {
    uint64_t hash = 0;
    for (Slot slot = 0; slot < statement.operands; ++slot) hash = 31 * hash + machine[slot];
    for (size_t i = 0; i < statement.constants.size(); ++i) {
      hash = 31 * hash + machine[most_operands + static_cast<Slot>(i)];
    }
    note_value(machine.call.pc(), hash, 0);
  }
  if (--hot.fuel < 0) on_step(machine.call.pc(), reinterpret_cast<const char*>(&machine));
}

void run_steps(Machine& machine, const Statement& statement) {
  const Step *const first = statement.steps.data(), *const end = first + statement.steps.size();
  for (const Step* next = first; next != end;) {
    const Step& step = *next++;
    if (step.guard >= 0 && machine.holds(step.guard) != step.guard_holds) continue;
    if (step.run) {
      step.run(machine);
    } else {
      next = first + step.target;
      count_turn(machine, statement);
    }
  }
}

// Nearly every output is a local variable, and of 32 bits.
void check_output(const Call& call, const Statement& statement, char* variable, int role,
                  Touch touch) {
  if (static_cast<size_t>(variable - call.thread.stack) < Fiber::stack_bytes) return;
  if (!is_local(call, variable)) {
    check_operand(call, variable, role / ptx_byte, touch);
  } else if (!statement.has_wgmma) {
    check_accumulators(variable, role / ptx_byte, touch, call.pc());
  }
}

template <class Word>
uint64_t load_as(const char* variable) {
  Word word;
  memcpy(&word, variable, sizeof word);
  return word;
}

uint64_t load_output(const char* variable, int role) {
  if (role & 4 * ptx_byte) return load_as<uint32_t>(variable);
  return role & 8 * ptx_byte ? load_as<uint64_t>(variable) : load_as<uint16_t>(variable);
}

void store_output(char* variable, int role, uint64_t value) {
  if (role & 4 * ptx_byte) {
    memcpy(variable, &value, 4);
  } else {
    memcpy(variable, &value, role / ptx_byte);
  }
}

void run_statement(const Call& call, const Statement& statement, const Arguments& arguments) {
  if (statement.operands > arguments.count) {
    reject(call, {Rejection::malformed, words("comes to PTX that names %", statement.operands - 1,
                                              ", with only ", arguments.count, " operands")});
  }
  const bool checked = call.block.checked;
  uint64_t registers[most_slots];
  for (int i = 0; i < statement.operands; ++i) {
    const int role = arguments.roles[i];
    registers[i] = role & ptx_written ? 0 : arguments.values[i];
    if (!(role & ptx_written) || !(role & ptx_read)) continue;
    if (checked) check_output(call, statement, as_pointer(arguments.values[i]), role, Touch::read);
    registers[i] = load_output(as_pointer(arguments.values[i]), role);
  }
  std::copy(statement.constants.begin(), statement.constants.end(), registers + most_operands);
  for (const LastingRegister& each : statement.lasting) {
    registers[each.slot] = lasting_value(call, each);
  }

  Machine machine{call, registers, arguments.values, arguments.roles};
  run_steps(machine, statement);

  for (const LastingRegister& each : statement.lasting) {
    lasting_value(call, each) = registers[each.slot];
  }
  for (int i = 0; i < statement.operands; ++i) {
    const int role = arguments.roles[i];
    if (!(role & ptx_written)) continue;
    if (checked) check_output(call, statement, as_pointer(arguments.values[i]), role, Touch::write);
    store_output(as_pointer(arguments.values[i]), role, registers[i]);
  }
  if (checked) checker::spend(20 + 4 * statement.operands);
}

}  // namespace

void reject(const Call& call, const Rejection& rejection) {
  constexpr const char* texts[][2] = {
      {"PTX that the emulator does not cover",
       "If it is spelt right, this is no fault of the program, but the emulator cannot run it."},
      {"malformed PTX", "nvcc would refuse it too. Compare it with the syntax in the PTX manual."},
      {"an instruction that this GPU lacks",
       "Choose a newer GPU with --arch, or keep the code behind a test of __CUDA_ARCH__."}};
  const auto [title, explanation] = texts[rejection.why];
  if (!call.block.checked && !tracer) {
    fprintf(stderr, "%s: a thread %s\n", title, rejection.what.c_str());
  }
  call.refuse(Fault::instruction, title, rejection.what, explanation, cudaErrorIllegalInstruction);
}

void complain(const Call& call, Fault fault, const std::string& title, const std::string& what,
              const std::string& explanation) {
  if (!call.block.checked || !first_time(fault, call.pc())) return;
  checker::thread_fails(fault, title, what, explanation);
}

}  // namespace ptx

void run_ptx(const char* text, ...) {
  if (!*text) return;
  const Call call(POP_CALLER);
  ptx::Arguments arguments;
  int count = 0, all_roles = 0;
  va_list list;
  va_start(list, text);
  for (int role; count < ptx::most_operands && (role = va_arg(list, int)) != ptx_end;) {
    if (role == 0) continue;  // a colon with no operand after it
    all_roles |= arguments.roles[count] = role;
    arguments.values[count++] = va_arg(list, uint64_t);
  }
  va_end(list);
  arguments.count = count;
  arguments.any_text = all_roles & ptx_text;
  ptx::run_statement(call, ptx::parsed(call, text, arguments), arguments);
}

}  // namespace pop_emulator
