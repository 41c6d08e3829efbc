#include "tools/emulator/predict/code/routines.hpp"

#include <cuda_runtime.h>
#include <dlfcn.h>
#include <emulator/small_floats.h>

#include <string>

#include "tools/emulator/predict/table.hpp"

// Only their addresses matter here.
extern "C" {
#define POP_HOOKS_OF_SIZE(visit, size)                                                            \
  visit(read##size) visit(write##size) visit(unaligned_read##size) visit(unaligned_write##size)   \
      visit(volatile_read##size) visit(volatile_write##size) visit(unaligned_volatile_read##size) \
          visit(unaligned_volatile_write##size)
#define POP_ACCESS_HOOKS(visit) \
  POP_HOOKS_OF_SIZE(visit, 1)   \
  POP_HOOKS_OF_SIZE(visit, 2)   \
  POP_HOOKS_OF_SIZE(visit, 4)   \
  POP_HOOKS_OF_SIZE(visit, 8) POP_HOOKS_OF_SIZE(visit, 16) visit(read_range) visit(write_range)
#define POP_COMPARE_HOOKS(visit)                                                      \
  visit(cmp1) visit(cmp2) visit(cmp4) visit(cmp8) visit(const_cmp1) visit(const_cmp2) \
      visit(const_cmp4) visit(const_cmp8) visit(cmpf) visit(cmpd) visit(switch)
#define POP_SYMBOL(name) extern const char pop_symbol_##name __asm__(#name);
#define POP_ACCESS_SYMBOL(name) POP_SYMBOL(__tsan_##name)
#define POP_COMPARE_SYMBOL(name) POP_SYMBOL(__sanitizer_cov_trace_##name)
POP_ACCESS_HOOKS(POP_ACCESS_SYMBOL)
POP_COMPARE_HOOKS(POP_COMPARE_SYMBOL)
POP_SYMBOL(__sanitizer_cov_trace_pc)
POP_SYMBOL(__tsan_memmove)
POP_SYMBOL(__tsan_memset)
POP_SYMBOL(__tsan_atomic8_load)
POP_SYMBOL(__ubsan_handle_out_of_bounds)
POP_SYMBOL(__ubsan_handle_type_mismatch_v1)
POP_SYMBOL(__ubsan_handle_divrem_overflow)
POP_SYMBOL(__ubsan_handle_float_cast_overflow)
POP_SYMBOL(__ubsan_handle_shift_out_of_bounds)
POP_SYMBOL(pop_emulator_correct_conversion)
POP_SYMBOL(pop_emulator_stack_smashed)
POP_SYMBOL(__executable_start)
POP_SYMBOL(_end)
int __popcountdi2(uint64_t);  // what g++ calls to count bits
}

namespace pop_emulator {

// A program that has no use for these is linked without them, and their addresses are null.
// None may be overloaded: clang then forgets that it is weak.
#define POP_WEAK __attribute__((weak))
struct WmmaKind;
POP_WEAK void wmma_load(const WmmaKind&, void*, const void*, unsigned, bool);
POP_WEAK void wmma_store(const WmmaKind&, const void*, void*, unsigned, bool);
POP_WEAK void wmma_multiply(const WmmaKind&, void*, const WmmaKind&, const void*, const WmmaKind&,
                            const void*, const WmmaKind&, const void*, bool, bool);
POP_WEAK void run_ptx(const char*, ...);
POP_WEAK float from_f16(uint16_t);
POP_WEAK uint16_t nearest_f16(float);
POP_WEAK uint16_t nearest_bf16(float);
POP_WEAK uint32_t to_small_float(SmallFloat, double, Rounding, Overflow);
POP_WEAK float from_small_float(SmallFloat, uint32_t);
POP_WEAK uint16_t half_operation(SmallFloat, HalfOp, uint16_t, uint16_t, uint16_t, HalfClamp);
POP_WEAK uint32_t half2_operation(SmallFloat, HalfOp, uint32_t, uint32_t, uint32_t, HalfClamp);
POP_WEAK uint16_t atomic_add_half(SmallFloat, Scope, uint16_t*, uint16_t);
POP_WEAK uint32_t atomic_add_half2(SmallFloat, Scope, uint32_t*, uint32_t);

namespace profiler {
namespace {

class Routines {
 public:
  Routines() {
    add_hooks();
    add_c_maths();
    add_intrinsics();
    add_small_floats();
  }

  Routine at(Pc function) { return all_[ids_[hash_of(number_of(function), 0)]]; }

 private:
  using R = Routine;

  template <class T>
  void add(T* function, Routine routine) {
    if (!function) return;
    routine.number = static_cast<uint32_t>(all_.size());
    ids_[hash_of(reinterpret_cast<uintptr_t>(function), 0)] = routine.number;
    all_.push_back(routine);
  }

  void add_hooks() {
#define POP_ADD_ACCESS(name) add(&pop_symbol___tsan_##name, {R::access});
#define POP_ADD_COMPARE(name) add(&pop_symbol___sanitizer_cov_trace_##name, {R::free});
    POP_ACCESS_HOOKS(POP_ADD_ACCESS)
    POP_COMPARE_HOOKS(POP_ADD_COMPARE)
    add(&pop_symbol___sanitizer_cov_trace_pc, {R::step});
    add(&pop_symbol___tsan_memmove, {R::copy});
    add(&pop_symbol___tsan_memset, {R::fill});
    add(&pop_symbol___tsan_atomic8_load, {R::free});  // has a static variable been set up?
    add(&pop_symbol___ubsan_handle_shift_out_of_bounds, {R::shift_complaint});
    for (const char* complaint :
         {&pop_symbol___ubsan_handle_out_of_bounds, &pop_symbol___ubsan_handle_type_mismatch_v1,
          &pop_symbol___ubsan_handle_divrem_overflow,
          &pop_symbol___ubsan_handle_float_cast_overflow,
          &pop_symbol_pop_emulator_correct_conversion, &pop_symbol_pop_emulator_stack_smashed}) {
      add(complaint, {R::complaint});
    }
    add(enter_kernel, {R::free});
    add(return_early, {R::free});
    add(use_shared, {R::free});
    add(declare_cluster, {R::free});
  }

  void add_c_maths() {
    using namespace recipes;
    struct Family {
      std::initializer_list<const char*> names;
      const Recipe &of_floats, &of_doubles;
      int arguments;
    };
    for (const Family& family : {
             Family{{"fmin", "fmax", "copysign", "fdim"}, logic, compare64, 2},
             {{"fabs"}, nothing, nothing, 1},
             {{"fma"}, fma32, fma64, 3},
             {{"floor", "ceil", "trunc", "rint", "nearbyint", "round"}, conversion, conversion, 1},
             {{"sqrt"}, sqrt32, sqrt64, 1},
             {{"exp", "exp10", "expm1"}, exp32, exp64, 1},
             {{"exp2"}, exp2_32, exp64, 1},
             {{"log", "log2", "log10", "log1p"}, log32, log64, 1},
             {{"sin", "cos"}, sin32, sin64, 1},
             {{"tan", "atan", "asin", "acos", "cbrt"}, tan32, rare64, 1},
             {{"tanh", "sinh", "cosh"}, tanh32, rare64, 1},
             {{"erf"}, erf32, rare64, 1},
             {{"erfc", "asinh", "acosh", "atanh", "lgamma", "tgamma"}, rare32, rare64, 1},
             {{"atan2", "hypot", "fmod", "remainder"}, rare32, rare64, 2},
             {{"pow"}, pow32, pow64, 2},
         }) {
      for (const std::string name : family.names) {
        add(dlsym(RTLD_DEFAULT, name.c_str()), {R::maths, &family.of_doubles, 0, family.arguments});
        add(dlsym(RTLD_DEFAULT, (name + 'f').c_str()),
            {R::maths, &family.of_floats, 0, family.arguments});
      }
    }
  }

  void add_intrinsics() {
    using namespace recipes;
    namespace fast = approximate;
    for (const auto function : {fast::sin, fast::cos}) add(function, {R::maths, &quick, 0, 1});
    for (const auto function : {fast::exp, fast::exp10, fast::log, fast::log2, fast::log10}) {
      add(function, {R::maths, &quick_scaled, 0, 1});
    }
    add(fast::rsqrt, {R::maths, &rsqrt32, 0, 1});
    add(__popcountdi2, {R::maths, &bit_count, 0b1});
    add(__brev, {R::maths, &bit_count, 0b1});
    add(next_load_skips_l1, {R::skip_l1});
    add(fast::tanh, {R::maths, &one_special, 0, 1});
    add(fast::tan, {R::maths, &quick_pair, 0, 1});
    add(fast::pow, {R::maths, &quick_pair, 0, 2});
    add(fast::divide, {R::maths, &quick_scaled, 0, 2});

    add(shared_address, {R::identity});
    add(shared_pointer, {R::identity});
    add(shared_in_block, {R::maths, &logic, 0b11});
    add(rank_in_cluster, {R::maths, &one_other});
    add(barrier, {R::deed, &nothing, 0b1});
    add(warp_operation, {R::deed, &nothing, 0b1100});
    add(atomic<int>, {R::deed, &nothing, 0b11100});
    add(atomic<unsigned>, {R::deed, &nothing, 0b11100});
    add(atomic<long long>, {R::deed, &nothing, 0b11100});
    add(atomic<unsigned long long>, {R::deed, &nothing, 0b11100});
    add(atomic<float>, {R::deed, &nothing, 0b100, 1});
    add(atomic<double>, {R::deed, &nothing, 0b100, 1});
    add(run_ptx, {R::ptx});
    add(wmma_load, {R::wmma_load});
    add(wmma_store, {R::wmma_store});
    add(wmma_multiply, {R::wmma_multiply});
  }

  void add_small_floats() {
    using namespace recipes;
    add(from_f16, {R::maths, &widen_half, 0b1});
    add(from_small_float, {R::maths, &widen_half, 0b10});
    add(nearest_f16, {R::maths, &narrow_to_half, 0, 1});
    add(nearest_bf16, {R::maths, &narrow_to_half, 0, 1});
    add(to_small_float, {R::to_small_float});
    add(half_operation, {R::half_maths});
    add(half2_operation, {R::half_pair_maths});
    add(atomic_add_half, {R::deed, &nothing, 0b1100});
    add(atomic_add_half2, {R::deed, &nothing, 0b1100});
  }

  Table ids_;
  std::vector<Routine> all_ = {{}};
};

}  // namespace

bool is_in_program(const void* address) {
  return address >= &pop_symbol___executable_start && address < &pop_symbol__end;
}

Routine routine_at(Pc function) {
  static Routines& routines = *new Routines;
  const Routine direct = routines.at(function);
  if (direct.kind != Routine::unknown || !is_in_program(function)) return direct;
  return routines.at(host_machine.skip_stub(function));
}

}  // namespace profiler
}  // namespace pop_emulator
