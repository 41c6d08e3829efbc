// What the check of an exercise is written with. A check lists trials. Each trial runs twice on the
// same random inputs, with the reference on the CPU and with the learner's code, and the results
// are compared:
//
//   void pop::course::specify(Check& check) {
//     const int n = check.odd(600, 900);
//     check.trial(concat(n, " kernels of corn"), [=](Trial& trial) {
//       trial.run(cpu::scale, gpu::scale, trial.updated("corn", {n}), 42.0f, 256);
//     });
//   }
//
// A check is compiled twice. In the judge, run() calls the reference, and in the answer's program
// it calls the learner's code, so neither program has the other's side. Whatever gives the expected
// values away must therefore be in the reference, and outside it a check calls no code of a stage.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "common/buffer.hpp"
#include "common/random.hpp"

namespace pop::course {

#ifdef POP_JUDGE
constexpr bool in_the_judge = true;
#else
constexpr bool in_the_judge = false;
#endif

// What the emulator's checker counts. Loads, stores and atomics are those of single threads.
enum class Cost {
  launches,
  loads,
  stores,
  sectors,
  bank_conflicts,
  atomics,
  barriers,
  shared_loads,
  tensor_multiply_adds,  // by wmma, mma or wgmma: m * n * k for a whole matmul
  wgmma_multiply_adds,
  overlapped_multiply_adds,  // by a warp on tensor cores, while a cp.async of its is under way
  cp_async_bytes,
  tma_bytes,  // into shared memory
  ldmatrix_bytes
};

// A tensor of a trial, or a result of host code.
struct Value {
  enum Role { input, output, updated };
  std::string name;
  Role role = output;
  Buffer buffer;  // none for a result of host code
  Shape shape;
  bool exact = false;  // whole numbers, which must be equal
  std::vector<double> before, after;
  std::string text;
};

class Trial {
 public:
  using Job = std::function<void()>;
  using Budget = std::vector<std::pair<Cost, int64_t>>;

  // `perform` is given the job of run(), to watch it or to time it.
  Trial(Context& context, Random random, std::function<void(const Job&)> perform);

  Context& context() { return context_; }
  Random random(uint64_t stream = 0) const { return random_.stream("own").stream(stream); }

  // To be read and left unchanged. Without values, they are uniform from `low` to `high`. With a
  // type, they are rounded to it: a reference reads such a tensor with download(), and writes one
  // with copy(tensor, view(floats)).
  Tensor input(const std::string& name, Shape shape, float low = -1, float high = 1);
  Tensor input(const std::string& name, Shape shape, const std::vector<float>& values);
  Tensor input(const std::string& name, Shape shape, Type type, float low = -1, float high = 1);
  Tensor input(const std::string& name, Shape shape, Type type, const std::vector<float>& values);
  Tensor ids(const std::string& name, Shape shape, int limit);
  Tensor ids(const std::string& name, Shape shape, const std::vector<int>& values);

  Tensor output(const std::string& name, Shape shape, Type type = Type::f32);  // starts as NaN
  Tensor updated(const std::string& name, Shape shape, float low = -1, float high = 1);
  Tensor updated(const std::string& name, Shape shape, const std::vector<float>& values);
  Tensor updated(const std::string& name, Shape shape, Type type, const std::vector<float>& values);

  // Calls one of the two with the context and these arguments. Once in each trial.
  template <class Reference, class Yours, class... Arguments>
  void run(const Reference& reference, const Yours& yours, const Arguments&... arguments) {
    perform_([&] {
      if constexpr (in_the_judge) {
        reference(context_, arguments...);
      } else {
        yours(context_, arguments...);
      }
    });
  }

  // For host code, which returns its results: what this side came up with.
  void result(const std::string& name, const std::vector<float>& values);
  void result(const std::string& name, const std::vector<int>& values);
  void result(const std::string& name, const std::string& text);

  void sums_of(int64_t terms) { terms_ = terms; }  // each result is one: allows for its rounding
  void rounds_to(Type type) { rounding_ = type; }  // on the way, whatever the results' own type
  void exactly() { exact_ = true; }                // allows for no rounding at all
  void at_most(Cost cost, int64_t limit) { budget_.emplace_back(cost, limit); }
  void at_least(Cost cost, int64_t amount) { demands_.emplace_back(cost, amount); }

  void advise(const std::string& likely_cause) { advice_ = likely_cause; }  // if this trial fails

  // For the harness.
  void leave_floats_unfilled() { filled_ = false; }  // a prediction does not read them
  void note_before();                                // what the tensors hold
  void note_after();
  const std::deque<Value>& values() const { return values_; }
  double tolerance_of(const Value& value) const;
  const Budget& budget() const { return budget_; }
  const Budget& demands() const { return demands_; }
  const std::string& advice() const { return advice_; }

 private:
  Random next_random() const { return random_.stream(values_.size()); }
  Tensor keep(const std::string& name, Value::Role role, Buffer buffer);
  Value& add(const std::string& name, Shape shape);

  Context& context_;
  Random random_;
  std::function<void(const Job&)> perform_;
  std::deque<Value> values_;
  int64_t terms_ = 1;
  Type rounding_ = Type::f32;
  bool exact_ = false, filled_ = true;
  Budget budget_, demands_;
  std::string advice_;
};

class Check {
 public:
  struct Case {
    std::string name;  // completes "With ...": "769 kernels of corn"
    std::function<void(Trial&)> body;
  };

  explicit Check(uint64_t seed) : random_(seed) {}

  // Trials run later, and in order: capture by value, and put the simplest first.
  void trial(const std::string& name, const std::function<void(Trial&)>& body) {
    trials_.push_back({name, body});
  }
  // A problem that is large enough to time. It runs on a real GPU only. If the exercise has a
  // budget of time, that is predicted for this problem, on floats that are left unfilled.
  void timed(const std::string& name, const std::function<void(Trial&)>& body) {
    timed_ = {name, body};
  }
  int odd(int low, int high);  // a fresh odd number in that range

  const std::vector<Case>& trials() const { return trials_; }
  const Case& timed() const { return timed_; }
  Random random_of(int trial) const { return random_.stream(trial + 1); }

 private:
  Random random_;
  uint64_t drawn_ = 0;
  std::vector<Case> trials_;
  Case timed_;
};

void specify(Check& check);  // each file in checks/ defines it

}  // namespace pop::course
