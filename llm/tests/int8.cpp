// Weights in 8 bits: the operations, the model, and the commands' flag.
#include <numeric>

#include "llm/int8/int8_llama.hpp"
#include "llm/tests/int8_problem.hpp"
#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Floats = std::vector<float>;

std::vector<Int8Problem> problems() {
  if (emulated()) return {{1, 5, 3}, {2, 600, 19}};
  return {{1, 5, 3}, {1, 600, 131}, {2, 64, 16}, {135, 200, 37}};
}

// Calls test(solve) for each version, where solve(problem) gives that version's results.
template <class Test>
void for_each_linear(const Test& test) {
  for_each_version(int8_linear_versions(), {Type::f32}, [&](Context& context, const auto& version) {
    test([&](const Int8Problem& problem) { return problem.solve(context, version.code); });
  });
}

}  // namespace

TEST_CASE("rounding to 8 bits is off by at most half a step of a number's own group") {
  Int8Problem problem{1, 200, 37};
  problem.weight[70] = 1000;                            // an outlier
  std::fill_n(&problem.weight[200], group_size, 0.0f);  // a group of zeros
  std::vector<int> rows(37);
  std::iota(rows.begin(), rows.end(), 0);
  Context cpu;
  for (const auto& version : quantize_versions().rows) {
    const Buffer table = poisoned(cpu, {37, 200});
    int8_lookup(cpu, table, problem.tiles(cpu, version.code), view(rows));
    const Floats rounded = download(table);
    int wrong = 0;
    for (size_t i = 0; i < rounded.size(); ++i) {
      const size_t first = i - i % 200 % group_size,
                   end = std::min(first + 64, i / 200 * 200 + 200);
      float largest = 0;
      for (size_t j = first; j < end; ++j)
        largest = std::max(largest, std::fabs(problem.weight[j]));
      wrong += !(std::fabs(rounded[i] - problem.weight[i]) <= 0.503f * largest / 127);
    }
    CHECK(wrong == 0);
  }
}

DEVICE_TEST(
    "every 8-bit matmul is exact in whole numbers, and else gives the reference's results") {
  for_each_linear([](const auto& solve) {
    Context cpu;
    for (Int8Problem problem : problems()) {
      const Floats actual = solve(problem);
      CHECK_CLOSE(actual, problem.solve(cpu, cpu::int8_linear), 2e-6);
      CHECK_CLOSE(actual, problem.in_floats(), 0.05);
      problem.make_whole();
      CHECK(solve(problem) == problem.in_floats());
    }
    Int8Problem broken{2, 70, 3};
    broken.in[69] = NAN;
    const Floats out = solve(broken);
    CHECK((std::isnan(out[2]) && std::isfinite(out[3])));
  });
}

TEST_CASE("the 8-bit matmul gives the same bits on any number of threads") {
  const int before = cpu_threads();
  Context cpu({Device::cpu, Kernels::fast});
  for (const Int8Problem& problem : {Int8Problem{1, 600, 231}, Int8Problem{33, 600, 70}}) {
    set_cpu_threads(1);
    const Floats alone = problem.solve(cpu, int8_linear);
    set_cpu_threads(3);
    CHECK(problem.solve(cpu, int8_linear) == alone);
  }
  set_cpu_threads(before);
}

DEVICE_TEST("a Llama in 8 bits is close to the one in floats, and scores what it decodes") {
  LlamaConfig config{37, 16, 1, 2, 1, 16, 24, 40};
  config.qkv_bias = true, config.tied = false;
  Context cpu;
  Arena arena(cpu);
  Llama floats(config);
  floats.parameters.allocate(cpu, arena, false);
  for (const Parameter& p : floats.parameters.table()) {
    const Tensor master = p.stored(floats.parameters.masters);
    copy(master, view(random_values(p.offset, master.count(), Type::f32, 0.5f)));
  }
  const Floats expected = download(floats.decoder(cpu)->feed({3, 36, 5}));

  for_each_context({Type::f32, Type::bf16}, [&](Context& context) {
    const auto model = load_int8_llama(context, config, [&](Tensor to, const std::string& name) {
      copy(to, floats.parameters[name].stored(floats.parameters.masters));
    });
    CHECK(context.stepped_aside.empty());
    const auto decoder = model->decoder(context);
    decoder->feed({3, 36});
    REQUIRE(decoder->branch(2, 3) == 2);
    const Floats logits = download(decoder->feed({7, 5})[1]);
    CHECK_CLOSE(logits, expected, 0.08);
    CHECK(logits != expected);

    Arena room(context);
    model->allocate(context, room, {1, 3});
    const Buffer ids = upload(context, std::vector{3, 36, 5}, {1, 3});
    const Buffer targets = upload(context, std::vector{masked, 5, 9}, {1, 3});
    const Buffer losses = poisoned(context, {1, 3});
    int8_classifier_loss(context, losses, {}, model->forward({context, ids}), model->head(),
                         targets, {});
    double sum = 0;
    for (const float logit : logits) sum += std::exp(logit);
    CHECK(download(losses)[0] == 0);
    CHECK(download(losses)[2] == doctest::Approx(std::log(sum) - logits[9]).epsilon(0.005));
  });
}

TEST_CASE("--quantize int8 changes eval's loss a little, also with an adapter, and sample writes") {
  Workshop shop;
  shop.program = "06_llama";
  shop.start_quickly();
  shop.succeed({"train", "--data", "text.txt", "--tokenizer", "char", "--width", "32", "--layers",
                "1", "--context", "8", "--steps", "30", "--out", "m"});
  const Words eval = {"eval", "--model", "m"}, int8 = {"--quantize", "int8"};
  const double floats = shop.succeed(eval).number("loss");
  const double rounded = shop.succeed(eval + int8).number("loss");
  CHECK(rounded != floats);
  CHECK(std::fabs(rounded - floats) < 0.01);

  shop.succeed({"train", "--model", "m", "--data", "text.txt", "--context", "8", "--lora", "4",
                "--lr", "0.02", "--steps", "120", "--out", "tuned"});
  const Words tuned = {"eval", "--model", "tuned"};
  const double merged = shop.succeed(tuned).number("loss");
  REQUIRE(std::fabs(merged - floats) > 0.03);  // or a lost adapter would not show
  CHECK(std::fabs(shop.succeed(tuned + int8).number("loss") - merged) < 0.01);

  const Words sample = {"sample", "--model",   "m", "--tokens",
                        "9",      "--samples", "3", "--ignore-eos"};
  const Finished written = shop.succeed(sample + int8);
  CHECK(written.number("samples/2/ids") == 9);
  CHECK(contains(written.err, "with int8 weights"));
  CHECK(!contains(shop.succeed(sample + Words{"--quantize", "none"}).text("hardware"), "int8"));
  shop.refuse(sample + Words{"--quantize", "int4"}, "int8");
}
