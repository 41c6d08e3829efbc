// The LSTM's ladder: every version forward and backward, checked and then timed, beside cuDNN.
#include <algorithm>

#include "02_lstm_cell/fast/lstm/cudnn_peer.hpp"
#include "02_lstm_cell/lesson/parts.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/compare.hpp"
#include "common/flavour.hpp"
#include "common/random.hpp"

namespace pop::lstm_cell {
namespace {

// One problem on one device. Everyone's results must match those of the first to run.
class Contest {
 public:
  Contest(Lesson& lesson, const LstmShape& shape, double flops_limit = 0)
      : lesson_(lesson),
        flops_limit_(flops_limit),
        values_(random_lstm_values(shape, lesson.context().seed())) {}

  void add_versions(Context& plain, Context& tuned) {
    for (const auto& version : recurrence_versions().rows) {
      Context& context = kernels_of(version.path) == Kernels::plain ? plain : tuned;
      if (device_of(version.path) != context.device()) continue;
      if (!version.takes(context, values_.shape)) continue;
      const std::string name = concat(version.name, context.type() != tuned.type() ? ", fp32" : "");
      contestants_.push_back({name, &context, [this, &version](Context& its, Clock& clock) {
                                LstmLayer layer(its, values_, version.code);
                                const auto pass = [&] { layer.forward(), layer.backward(); };
                                pass();
                                hold(first_output_, download(last_sequence(layer.output)));
                                hold(first_d_input_, download(last_sequence(layer.d_input)));
                                hold(first_d_weights_, download(layer.d_weights));
                                work_ = layer.work();
                                work_.flops_limit = flops_limit_;
                                clock.time(work_, pass);
                              }});
    }
  }

  void add_cudnn(Context& tuned) {
    const auto prepare = IF_NVCC(fast::prepare_cudnn_lstm);
    using Algorithm = fast::CudnnAlgorithm;
    for (const auto& peer : {std::pair{"cuDNN, standard", Algorithm::standard},
                             {"cuDNN, persistent", Algorithm::persistent},
                             {"cuDNN, persistent compiled", Algorithm::persistent_compiled},
                             {"cuDNN, persistent small", Algorithm::persistent_small}}) {
      contestants_.push_back(
          {peer.first, &tuned, [=](Context& its, Clock& clock) {
             const fast::CudnnLstm lstm = prepare(its, values_, peer.second);
             if (!lstm.pass) {
               refusals_.push_back(concat(peer.first, " (", lstm.refusal, ")"));
               return;
             }
             const auto [batch, steps, inputs, width] = values_.shape;
             const Tensor output = view(lstm.output).reshaped({batch, steps, width});
             hold(first_output_, download(last_sequence(output)));
             clock.time(work_, lstm.pass);
           }});
    }
  }

  void run(const Context& tuned) {
    const LstmShape& shape = values_.shape;
    const std::string title =
        concat("LSTM ", shape.batch, " x ", shape.steps, " steps x ", shape.width, ", ",
               tuned.settings().precision, tuned.on_gpu() ? ", GPU" : ", CPU");
    lesson_.contest(title, contestants_);
    for (const std::string& refusal : refusals_) lesson_.say("  Not run: ", refusal);
    lesson_.check_error(title + ": all agree", worst_, tolerance(tuned.type(), lstm_terms(shape)));
  }

 private:
  static Tensor last_sequence(Tensor sequences) { return sequences[sequences.size(0) - 1]; }

  void hold(std::vector<float>& first, const std::vector<float>& result) {
    if (first.empty()) first = result;
    worst_ = std::max(worst_, compare(result, first).error);
  }

  Lesson& lesson_;
  double flops_limit_;
  LstmValues values_;
  Work work_;
  std::vector<Lesson::Contestant> contestants_;
  std::vector<float> first_output_, first_d_input_, first_d_weights_;
  std::vector<std::string> refusals_;
  double worst_ = 0;
};

void time_on_gpu(Lesson& lesson, LstmShape shape, Precision precision) {
  Settings settings = lesson.on(Path::gpu_fast)->settings();
  settings.precision = precision;
  Context tuned(settings);

  const int64_t full_length = shape.steps;  // cuDNN and the gradients need some more times `saved`
  while (shape.steps > 1 && 6 * lstm_saved_bytes(shape, Type::f32) > tuned.free_bytes()) {
    shape.steps /= 2;
  }
  Contest contest(lesson, shape, tensor_core_limit(&tuned));
  contest.add_versions(*lesson.gpu(), tuned);
  if (!tuned.emulated() && !tuned.predicted()) contest.add_cudnn(tuned);
  contest.run(tuned);
  if (shape.steps < full_length) lesson.say("  Shortened to fit this GPU.");
}

}  // namespace

void bench_lstm(Lesson& lesson) {
  if (!lesson.kernels_only()) {
    Contest contest(lesson, {16, 32, 64, 128});
    contest.add_versions(lesson.reference(), *lesson.on(Path::cpu_fast));
    contest.run(*lesson.on(Path::cpu_fast));
  }
  if (lesson.emulated()) {
    time_on_gpu(lesson, {2, 3, 8, 40}, Precision::fp32);
    if (lesson.gpu()->architecture() >= 80) time_on_gpu(lesson, {2, 3, 8, 40}, Precision::bf16);
  } else if (lesson.gpu()) {
    time_on_gpu(lesson, {1, 256, 128, 128}, Precision::fp32);
    time_on_gpu(lesson, {64, 256, 256, 256}, Precision::fp32);
    if (lesson.gpu()->architecture() < 80) return lesson.say("  This GPU has no bf16.");
    time_on_gpu(lesson, {64, 256, 512, 512}, Precision::bf16);
  }
}

}  // namespace pop::lstm_cell
