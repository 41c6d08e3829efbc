// The parts of parallel/ that need no second rank.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "03_training_loop/trainer/trainer.hpp"
#include "05_gpt_mini/fast/fused_gpt.hpp"
#include "common/support/testing/testing.hpp"
#include "llm/parallel/data_parallel.hpp"
#include "llm/parallel/lessons/lessons.hpp"
#include "llm/parallel/libraries.hpp"

using namespace pop;
using namespace pop::parallel;
using namespace pop::testing;

namespace {

// Rank 0 of 2 alike, which notes each collective and what its tensor held at the time.
class Recorder : public Communicator {
 public:
  Recorder() : Communicator(0, 2) {}
  std::string name() const override { return "a recorder"; }

  void wait() override {
    for (const auto& [tensor, values] : under_way_) CHECK(download(tensor) == values);
    under_way_.clear();
  }
  std::vector<Tensor> sent;

 private:
  void start(const Collective& c) override {
    if (c.kind == Collective::Kind::all_gather) {
      for (const int rank : {0, 1})
        copy(c.to.slice(0, rank * c.from.count(), c.from.count()), c.from);
      return;
    }
    sent.push_back(c.from);
    under_way_.emplace_back(c.from, download(c.from));
  }
  std::vector<std::pair<Tensor, std::vector<float>>> under_way_;
};

// Notes where each collective's tensor lies, and never touches it.
class Surveyor : public Communicator {
 public:
  Surveyor() : Communicator(0, 7) {}
  std::string name() const override { return "a surveyor"; }
  void wait() override {}
  std::vector<Collective> started;

 private:
  void start(const Collective& c) override { started.push_back(c); }
};

// The place that a launcher's variables give, as "rank/ranks local_rank/local_ranks".
std::string place_given(const std::vector<std::pair<const char*, const char*>>& variables) {
  for (const auto& [name, value] : variables) setenv(name, value, 1);
  const Place place = place_from_environment();
  for (const auto& [name, value] : variables) unsetenv(name);
  return concat(place.rank, "/", place.ranks, " ", place.local_rank, "/", place.local_ranks);
}

Finished run(const std::vector<std::string>& arguments, const std::string& folder = ".") {
  const Finished finished = run_program("05_gpt_mini", arguments, folder);
  INFO(finished.err);
  REQUIRE(finished.status == 0);
  return finished;
}

}  // namespace

DEVICE_TEST("recomputation changes no gradient, and each kind keeps less") {
  for_each_context(float_types, [](Context& context) {
    if (emulated() && context.fast()) return;
    GptConfig config =
        emulated() ? GptConfig{7, 3, 3, 2, 4, 16} : GptConfig{50, 64, 3, 2, 128, 512};
    config.dropout = {0.2f, 0.2f, 0.2f};
    const Shape batch = {2, config.positions};
    const Buffer ids = upload(context, Random(1).integers(batch.count(), config.vocabulary), batch);
    const Buffer step = upload(context, std::vector<int>{3}, {1});

    std::vector<float> expected;
    int64_t bytes = INT64_MAX;
    for (const Recompute kind : {Recompute::none, Recompute::selective, Recompute::full}) {
      FusedGpt model(config, kind);
      Arena arena(context);
      model.parameters.allocate(context, arena, true);
      model.parameters.initialise(context.seed());
      model.allocate(context, arena, {2, config.positions, true});
      const Pass pass{context, ids, true, step, 4};
      const Tensor features = model.forward(pass);
      const std::vector<float> d = random_values(2, features.count(), features.type);
      model.backward(pass, upload(context, d, features.shape, features.type));

      const std::vector<float> gradients = download(model.parameters.gradients);
      if (kind == Recompute::none) expected = gradients;
      // A GPU's atomics add in any order, and a GELU inside a matmul sees its input unrounded.
      CHECK_CLOSE(gradients, expected, context.on_gpu() ? tolerance(context.type(), 128) : 0);
      CHECK(arena.bytes() < bytes);
      bytes = arena.bytes();
    }
  });
}

TEST_CASE("each block's gradients leave during the last backward pass, once, and are final") {
  Context context;
  Recorder communicator;
  FusedGpt model({11, 4, 3, 2, 8, 32});
  const auto source = random_windows(Random(1).integers(100, 11), 4, 1);
  TrainingConfig training;
  training.batch = 8;
  TrainerOptions options;
  options.micro_batch = 2;
  ParallelTrainer trainer(context, model, training, *source, options,
                          {0, 2, false, 1, &communicator, &communicator});
  trainer.step();

  // The count of tokens, three blocks, the loss (which follows backward), embeddings, vectors.
  REQUIRE(communicator.sent.size() == 7);
  const GptWeights gradients = model.table().gradients();
  for (const int i : {0, 1, 2})
    CHECK(communicator.sent[1 + i].data == gradients.blocks[2 - i].qkv.data);
  CHECK(communicator.sent[4].data == trainer.memory().total_loss.data);
  int64_t count = 0;
  for (const int i : {1, 2, 3, 5, 6}) count += communicator.sent[i].count();
  CHECK(count == model.parameters.gradients.count());
}

TEST_CASE("three billion gradients travel once each, in pieces whose bytes an int can count") {
  constexpr int64_t count = 3'000'000'000;
  void* addresses = mmap(nullptr, 4 * count, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (addresses == MAP_FAILED) skip("cannot reserve 12 GB of addresses");
  Parameters parameters;
  parameters.gradients = {addresses, {count}, Type::f32, Device::cpu};
  parameters.decaying = count - 1280;

  for (const bool sharded : {false, true}) {
    Surveyor communicator;
    GradientExchange exchange({0, 7, sharded, 1, &communicator}, parameters, false);
    exchange.send_ahead(parameters.gradients.slice(0, 2'500'000'000, 128));
    exchange.send_the_rest();
    const std::vector<int64_t> bounds = shard_bounds(parameters, sharded ? 7 : 1, false);
    std::sort(communicator.started.begin(), communicator.started.end(),
              [](auto& a, auto& b) { return a.to.data < b.to.data; });
    int64_t end = 0;
    for (const Collective& c : communicator.started) {
      REQUIRE(c.to.floats() - parameters.gradients.floats() == end);
      CHECK(c.to.bytes() <= INT_MAX);
      CHECK(bounds[c.owner] <= end);
      CHECK((end += c.to.count()) <= bounds[c.owner + 1]);
    }
    CHECK(end == count);
  }
  munmap(addresses, 4 * count);
}

TEST_CASE("shards are equal, or hold whole tensors for an optimiser that needs them") {
  Parameters parameters;
  for (const int64_t size : {384, 768, 128, 256}) {
    parameters.add(concat(size), {size}, Initialiser::constant(0), Decay::yes);
  }
  Arena on_paper;
  parameters.allocate(Context(), on_paper, true);
  CHECK(shard_bounds(parameters, 3, false) == std::vector<int64_t>{0, 512, 1024, 1536});
  CHECK(shard_bounds(parameters, 3, true) == std::vector<int64_t>{0, 384, 1152, 1536});
}

TEST_CASE("each launcher's variables give a process its place") {
  CHECK(place_given({}) == "0/1 0/1");
  CHECK(place_given({{"SLURM_PROCID", "0"}, {"SLURM_LOCALID", "0"}, {"SLURM_NTASKS", "16"}}) ==
        "0/1 0/1");  // a batch script, outside srun
  CHECK(place_given({{"SLURM_PROCID", "11"},
                     {"SLURM_STEP_NUM_TASKS", "16"},
                     {"SLURM_LOCALID", "3"},
                     {"SLURM_STEP_TASKS_PER_NODE", "8(x2)"},
                     {"PMI_RANK", "11"},
                     {"PMI_SIZE", "16"}}) == "11/16 3/8");
  CHECK(place_given({{"OMPI_COMM_WORLD_RANK", "5"},
                     {"OMPI_COMM_WORLD_SIZE", "8"},
                     {"OMPI_COMM_WORLD_LOCAL_RANK", "1"},
                     {"OMPI_COMM_WORLD_LOCAL_SIZE", "4"},
                     {"SLURM_STEP_NUM_TASKS", "2"},
                     {"SLURM_LOCALID", "0"}}) == "5/8 1/4");
  CHECK(place_given({{"PMI_RANK", "5"},
                     {"PMI_SIZE", "8"},
                     {"MPI_LOCALRANKID", "1"},
                     {"MPI_LOCALNRANKS", "4"}}) == "5/8 1/4");
  CHECK(place_given({{"PMI_RANK", "1"}, {"PMI_SIZE", "2"}}) == "1/2 1/2");
}

TEST_CASE("the watchdog ends a wait that a library knows to be hopeless, long before the limit") {
  const TemporaryFolder folder;
  const pid_t child = fork();
  if (child == 0) {
    if (!std::freopen((folder / "said").c_str(), "w", stderr)) _exit(2);
    std::setbuf(stderr, nullptr);
    Watchdog watchdog(3, 600);
    const int libraries[2] = {};
    watchdog.ask_for_trouble(&libraries[0], [] { return "This link is closed."; });
    watchdog.ask_for_trouble(&libraries[1], [] { return "The cable is out."; });
    watchdog.ask_for_trouble(&libraries[0], nullptr);
    watchdog.guard([] { sleep(30); });
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(WEXITSTATUS(status) == 1);
  CHECK(file_bytes(folder / "said") ==
        "Rank 3 has lost the others, so the run ends. The cable is out.\n");
}

TEST_CASE("--plan predicts the peak memory within a tenth, for each kind of recomputation") {
  for (const char* kind : {"none", "selective", "full"}) {
    INFO(std::string(kind));
    const TemporaryFolder folder;
    std::string text;
    for (int i = 0; i < 300; ++i) text += concat("pop ", i, "\n");
    std::vector<std::string> train = {"train", "--json", "--device", "cpu", "--threads", "1"};
    train.insert(train.end(), {"--data", folder.write("pan.txt", text), "--tokenizer", "char",
                               "--layers", "8", "--width", "192", "--heads", "6", "--context", "64",
                               "--batch", "4", "--steps", "1", "--recompute", kind});
    const double peak = run(train, folder.path()).number("peak_memory_bytes");
    train.push_back("--plan");
    CHECK(std::abs(run(train).number("planned_memory_bytes") / peak - 1) < 0.1);
  }
}

TEST_CASE("--plan shares the optimiser out among ranks that it does not start") {
  std::vector<std::string> plan = {"train", "--plan",   "--json", "--device",
                                   "cpu",   "--preset", "gpt2"};
  const double whole = run(plan).number("memory/optimizer");
  plan.insert(plan.end(), {"--ranks", "64", "--shard-optimizer"});
  CHECK(run(plan).number("memory/optimizer") == doctest::Approx(whole / 64).epsilon(1e-3));
}

TEST_CASE("a build without MPI refuses several ranks, and says what to install") {
  if (built_with_mpi()) skip("built with MPI");
  const Finished refused = run_program("05_gpt_mini", {"train", "--ranks", "2"});
  CHECK(refused.status == 2);
  CHECK(refused.err.find("libopenmpi-dev") != std::string::npos);
}

TEST_CASE("a power law is found again, with its floor given or not") {
  const PowerLaw truth = {1.5, 40, 0.4};
  const std::vector<double> x = {1e3, 4e3, 2e4, 1e5, 3e5};
  std::vector<double> losses;
  for (const double each : x) losses.push_back(truth(each));
  CHECK(fit_power_law(x, losses, 1.5).exponent == doctest::Approx(0.4));
  CHECK(fit_power_law(x, losses, 1.5).scale == doctest::Approx(40));
  CHECK(fit_power_law(x, losses, {}).floor == doctest::Approx(1.5).epsilon(0.005));
}

TEST_CASE("the projection agrees with a step worked out by hand") {
  const Projection p = {1, 3, 8, 1e9, 0.25, 5e7, 0.5};
  CHECK(p.step(1, 16) == doctest::Approx(49));
  CHECK(p.all_reduce(4) == doctest::Approx(33));       // 6 hops of 0.5 + 5
  CHECK(p.step(4, 16) == doctest::Approx(49 + 17));    // 16 hide behind the last 8 sequences
  CHECK(p.step(2, 16) == doctest::Approx(49 + 5.25));  // only the embeddings' quarter of 21 shows
}

TEST_CASE("the lessons on recomputation and on scaling laws run") {
  const Finished recompute = run(
      {"recompute", "--json", "--device", "cpu", "--width", "16", "--batch", "2", "--steps", "1"});
  CHECK(recompute.number("checks") == 2);
  CHECK(recompute.number("full/activation_bytes") < recompute.number("selective/activation_bytes"));

  const Finished law =
      run({"scaling-law", "--json", "--device", "cpu", "--steps", "32", "--threads", "1"});
  REQUIRE(law.number("runs") == 18);
  CHECK(law.number("runs/17/val_loss") < law.number("runs/2/val_loss"));
  CHECK(law.number("size/exponent") > 0);
}
