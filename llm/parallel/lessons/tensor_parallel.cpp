// `tensor-parallel`: one block split over the ranks, held against the model's own passes.
#include <algorithm>
#include <numeric>

#include "04_attention/attention.hpp"
#include "common/compare.hpp"
#include "common/random.hpp"
#include "llm/parallel/lessons/lessons.hpp"
#include "llm/parallel/split_block.hpp"

namespace pop::parallel {
namespace {

struct Sizes {
  int64_t batch = 2, length = 64, heads = 4, width = 256;
  Shape stream() const { return {batch, length, width}; }
};

// Every rank also works out the whole, with a GPT of one block. Each token occurs once and the
// positions are zero, so the embedding table is the block's input, and its gradient the input's.
struct Whole {
  Whole(Context& context, const Sizes& n)
      : model({n.batch * n.length, n.length, 1, n.heads, n.width, 4 * n.width}), arena(context) {
    const Random random = Random(context.seed()).stream("split block");
    model.parameters.allocate(context, arena, true);
    for (const Parameter& p : model.parameters.table()) {  // biases of 0 would hide a double count
      const float deviation = p.name == "wpe.weight" ? 0
                              : p.name == "wte.weight" || p.shape.rank == 1
                                  ? 0.5
                                  : std::pow(p.shape.sizes[0], -0.5);
      copy(p.stored(model.parameters.masters),
           view(random.stream(p.offset).normals(p.shape.count(), deviation)));
    }
    model.parameters.publish();
    model.allocate(context, arena, {n.batch, n.length, true});

    std::vector<int> each(n.batch * n.length);
    std::iota(each.begin(), each.end(), 0);
    const Buffer ids = upload(context, each, {n.batch, n.length});
    const std::vector<float> d_values = random.stream("d").normals(n.stream().count());
    const Pass pass{context, ids, false, {}, 0};
    model.forward(pass);
    model.backward(pass, upload(context, d_values, n.stream(), context.type()));

    d_normed = upload(context, d_values, n.stream(), context.type());
    in = model.table().tokens().stored(model.parameters.values).reshaped(n.stream());
    d_in = model.table().tokens().stored(model.parameters.gradients).reshaped(n.stream());
  }

  FusedGpt model;
  Arena arena;
  Tensor in, d_in;
  Buffer d_normed;
};

struct Outcome {  // on one rank
  double output_error = 0, input_error = 0, weight_error = 0;
  double weights = 0, kept = 0, forward = 0, backward = 0;  // bytes
};

Outcome run_split(Context& context, Communicator& communicator, Split split, const Whole& whole,
                  const Sizes& n) {
  SplitBlock block(context, communicator, split, whole.model.table().weights(), n.batch, n.length);
  const auto mine = [&](Tensor all) {
    return upload(context, download(block.own(all)), block.own(all).shape, all.type);
  };
  const auto error = [](Tensor actual, Tensor expected) {
    return compare(download(actual), download(expected)).error;
  };

  Outcome o;
  const double before = communicator.bytes_sent();
  const Normed &out = block.forward(mine(whole.in)), &expected = whole.model.last_norm();
  o.forward = communicator.bytes_sent() - before;
  o.output_error = std::max(error(out.sum, block.own(expected.sum)),
                            error(out.normed, block.own(expected.normed)));

  o.input_error = error(block.backward(mine(whole.d_normed)), block.own(whole.d_in));
  o.backward = communicator.bytes_sent() - before - o.forward;
  SplitWeights ours = block.gradients(),
               theirs = part_of(whole.model.table().gradients(), communicator);
  for (size_t i = 0; i < ours.all().size(); ++i) {
    o.weight_error = std::max(o.weight_error, error(*ours.all()[i], *theirs.all()[i]));
  }
  o.weights = block.weight_bytes();
  o.kept = block.kept_bytes();
  return o;
}

struct Cost {
  const char *title, *key, *formula;
  double Outcome::*counted;
  double predicted;
};

// The formulas leave out the vectors and the norms' statistics.
std::vector<Cost> costs_of(Split split, double p, double w, double s, double a) {
  const Cost weights = {"weights", "weights", "W / P", &Outcome::weights, w / p};
  const Cost forward = {"sent forward", "sent_forward", "4 S (P - 1) / P", &Outcome::forward,
                        4 * s * (p - 1) / p};
  const bool tensor = split == Split::tensor;
  return {weights,
          {"kept for backward", "kept", tensor ? "4 S + (12 S + A) / P" : "(16 S + A) / P",
           &Outcome::kept, tensor ? 4 * s + (12 * s + a) / p : (16 * s + a) / p},
          forward,
          {"sent backward", "sent_backward", tensor ? "4 S (P - 1) / P" : "6 S (P - 1) / P",
           &Outcome::backward, (tensor ? 4 : 6) * s * (p - 1) / p}};
}

void show_costs(Lesson& lesson, const std::string& key, const std::vector<Cost>& costs,
                const std::vector<Outcome>& outcomes) {
  constexpr size_t most_columns = 4;
  std::vector<std::vector<std::string>> rows = {{"", "formula", "predicted"}};
  for (size_t r = 0; r < outcomes.size() && r < most_columns; ++r) {
    rows[0].push_back(concat("rank ", r));
  }
  for (const Cost& cost : costs) {
    rows.push_back({cost.title, cost.formula, in_bytes(cost.predicted)});
    std::vector<double> counted;
    for (const Outcome& outcome : outcomes) {
      counted.push_back(outcome.*cost.counted);
      if (counted.size() <= most_columns) rows.back().push_back(in_bytes(counted.back()));
    }
    lesson.record(concat(key, "/", cost.key, "/predicted_bytes"), cost.predicted);
    lesson.record(concat(key, "/", cost.key, "/bytes"), counted);
  }
  lesson.table(rows);
}

void split_a_block(Lesson& lesson, Job& job, Sizes n) {
  if (job.ranks() == 1) {
    throw InputError("this lesson needs two ranks or more: ",
                     built_with_mpi() ? "give --ranks 2"
                                      : "install libopenmpi-dev and openmpi-bin, and build again");
  }
  Context& context = lesson.context();
  if (context.emulated() && !lesson.given("--width")) n.width = 4 * n.heads;
  if (context.emulated() && !lesson.given("--context")) n.length = 2 * job.ranks();
  const Whole whole(context, n);
  Communicator& communicator = *job.communicator(lesson, context, job.ranks());

  const double each = size_of(context.type());
  const double w = 12 * n.width * n.width * each, s = n.stream().count() * each;
  const double a = whole.model.block(0).saved.bytes();
  lesson.record("ranks", communicator.ranks());
  lesson.record("link", communicator.name());
  lesson.say("One block of ", n.heads, " heads, on P = ", communicator.ranks(), " ranks joined by ",
             communicator.name(), ". Its matrices take W = ", in_bytes(w), ",\nthe stream ",
             n.stream(), " takes S = ", in_bytes(s), ", and attention's state A = ", in_bytes(a),
             ".\nOne process would keep 16 S + A = ", in_bytes(16 * s + a), " for backward.");

  for (const Split split : {Split::tensor, Split::tensor_and_sequence}) {
    const std::vector<Outcome> outcomes =
        job.hosts().gather(run_split(context, communicator, split, whole, n));
    const std::string name = split == Split::tensor ? "tensor" : "sequence";
    lesson.heading(split == Split::tensor ? "Tensor parallel" : "Tensor and sequence parallel");
    show_costs(lesson, name, costs_of(split, communicator.ranks(), w, s, a), outcomes);

    // In 16 bits both sides are rounded, and each may lie a whole tolerance from the exact result.
    const double allowed = (is_16_bit(context.type()) ? 2 : 1) *
                           tolerance(context.type(), std::max(4 * n.width, n.batch * n.length));
    const auto check = [&](const char* what, double Outcome::*error) {
      double worst = 0;
      for (const Outcome& outcome : outcomes) worst = std::max(worst, outcome.*error);
      lesson.check_error(concat(name, ": ", what, " = one process's"), worst, allowed);
    };
    check("the outputs", &Outcome::output_error);
    check("the input's gradient", &Outcome::input_error);
    check("the weights' gradients", &Outcome::weight_error);
  }
  lesson.next("docs/scaling_out/4-tensor-parallel.md", "./course run 05 scaling");
}

}  // namespace

void add_tensor_parallel_lesson(Program& program, Job& job) {
  const auto sizes = std::make_shared<Sizes>();
  Flags& flags =
      program.experiment("tensor-parallel", "Split one block over ranks, by tensor and by sequence",
                         [&job, sizes](Lesson& lesson) { split_a_block(lesson, job, *sizes); });
  job.allow("tensor-parallel", flags, [](bool) { return 2; });
  flags.add("--heads", sizes->heads, "Heads of attention", 1, 128)
      .add("--width", sizes->width, "Width of the residual stream", 1, 16384)
      .add("--context", sizes->length, "Tokens in a sequence", 1, 16384)
      .add("--batch", sizes->batch, "Sequences", 1, 64);
}

}  // namespace pop::parallel
