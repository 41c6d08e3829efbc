#include "01_embedding/skip_gram/skip_gram.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "01_embedding/embedding.hpp"
#include "01_embedding/skip_gram/word_map.hpp"
#include "01_embedding/versions.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

struct Results {
  std::vector<float> losses, d_centres, d_candidates;
};

Results run(Context& context, NegativeSampling* code, const std::vector<float>& centres,
            const std::vector<float>& candidates, Shape shape) {
  const Shape centres_shape{shape.sizes[0], shape.sizes[2]};
  const Buffer losses = poisoned(context, {shape.sizes[0]});
  const Buffer d_centres = poisoned(context, centres_shape),
               d_candidates = poisoned(context, shape);
  code(context, losses, {d_centres, d_candidates},
       {upload(context, centres, centres_shape), upload(context, candidates, shape)});
  return {download(losses), download(d_centres), download(d_candidates)};
}

}  // namespace

TEST_CASE("negative sampling's gradients match finite differences") {
  Context context;
  std::vector<float> centres = random_values(1, 3 * 5), candidates = random_values(2, 3 * 4 * 5);
  const auto results = [&] {
    return run(context, negative_sampling, centres, candidates, {3, 4, 5});
  };
  const auto loss = [&] {
    const std::vector<float> losses = results().losses;
    return std::accumulate(losses.begin(), losses.end(), 0.0);
  };
  const Results exact = results();
  CHECK_CLOSE(exact.d_centres, finite_differences(centres, loss), 1e-3);
  CHECK_CLOSE(exact.d_candidates, finite_differences(candidates, loss), 1e-3);
}

DEVICE_TEST("every negative_sampling agrees with the reference, and survives scores of 10,000") {
  for_each_version(negative_sampling_versions(), {Type::f32}, [](Context& context, auto& version) {
    Context reference;
    for (const Shape shape : {Shape{1, 1, 1}, Shape{19, 6, 79}, Shape{9, 2, 32}}) {
      const auto centres = random_values(1, shape.sizes[0] * shape.sizes[2]);
      const auto candidates = random_values(2, shape.count());
      const Results actual = run(context, version.code, centres, candidates, shape);
      const Results expected = run(reference, cpu::negative_sampling, centres, candidates, shape);
      const double limit = tolerance(Type::f32, shape.sizes[1] * shape.sizes[2]);
      CHECK_CLOSE(actual.losses, expected.losses, limit);
      CHECK_CLOSE(actual.d_centres, expected.d_centres, limit);
      CHECK_CLOSE(actual.d_candidates, expected.d_candidates, limit);
    }
    const Results extreme = run(context, version.code, {100}, {-100, 100, -100}, {1, 3, 1});
    CHECK(extreme.losses[0] == 20'000);
    CHECK(extreme.d_candidates == std::vector<float>{-100, 100, 0});
  });
}

DEVICE_TEST("no negative_sampling hides a NaN") {
  for_each_version(negative_sampling_versions(), {Type::f32}, [](Context& context, auto& version) {
    const Results results = run(context, version.code, {1, 1}, {1, NAN, 1, 1}, {2, 2, 1});
    CHECK(std::isnan(results.losses[0]));
    CHECK(std::isnan(results.d_centres[0]));
    CHECK(std::isfinite(results.losses[1]));
  });
}

GPU_TEST("negative_sampling reaches candidates past the 32-bit limit") {
  need_gpu_gib(20);
  constexpr int64_t examples = (1 << 18) + 1, count = 8, width = 1024;
  Context context(settings(Kernels::plain)), reference;
  const Buffer losses = poisoned(context, {examples});
  const Buffer centres(context, "centres", {examples, width});
  const Buffer candidates(context, "candidates", {examples, count, width});
  const Buffer d_centres = poisoned(context, centres.shape);
  const Buffer d_candidates = poisoned(context, candidates.shape);
  const std::vector<float> centre = random_values(1, width, Type::f32, 0.1f);
  const std::vector<float> others = random_values(2, count * width);
  zero(centres);
  zero(candidates);
  copy(centres[examples - 1], view(centre));
  copy(candidates[examples - 1], view(others));
  negative_sampling(context, losses, {d_centres, d_candidates}, {centres, candidates});

  const Results expected = run(reference, negative_sampling, centre, others, {1, count, width});
  const double limit = tolerance(Type::f32, count * width);
  CHECK_CLOSE(download(losses[examples - 1]), expected.losses, limit);
  CHECK_CLOSE(download(d_centres[examples - 1]), expected.d_centres, limit);
  CHECK_CLOSE(download(d_candidates[examples - 1]), expected.d_candidates, limit);
}

DEVICE_TEST("the three operations agree with PyTorch") {
  const Golden golden("01_embedding", "skip_gram");
  for_each_context({Type::f32}, [&](Context& context) {
    const Buffer ids = upload(context, golden.ints("candidate_ids"), golden.shape("candidate_ids"));
    const Buffer table = golden.upload(context, "candidate_table");
    const Buffer candidates = poisoned(context, golden.shape("candidates"));
    lookup(context, candidates, table, ids[0]);
    CHECK_CLOSE(download(candidates), golden.floats("candidates"), 0);

    const double limit = tolerance(Type::f32, 36);
    const Results results = run(context, negative_sampling, golden.floats("centres"),
                                golden.floats("candidates"), candidates.shape);
    CHECK_CLOSE(results.losses, golden.floats("losses"), limit);
    CHECK_CLOSE(results.d_centres, golden.floats("d_centres"), limit);
    CHECK_CLOSE(results.d_candidates, golden.floats("d_candidates"), limit);

    zero(table);
    scatter_add(context, table, golden.upload(context, "d_candidates"), ids[0]);
    CHECK_CLOSE(download(table), golden.floats("d_table"), limit);
  });
}

DEVICE_TEST("five steps of skip-gram agree with PyTorch") {
  const Golden golden("01_embedding", "skip_gram");
  const std::vector<int> centres = golden.ints("centre_ids"), others = golden.ints("candidate_ids");
  for_each_context({Type::f32}, [&](Context& context) {
    SkipGram model(context, {13, 7, 9, 3});
    copy(model.centre_table(), view(golden.floats("centre_table")));
    copy(model.candidate_table(), view(golden.floats("candidate_table")));
    std::vector<float> losses;
    for (int step = 0; step < 5; ++step) {
      model.step({{centres.begin() + 9 * step, centres.begin() + 9 * (step + 1)},
                  {others.begin() + 36 * step, others.begin() + 36 * (step + 1)}},
                 0.1f);
      losses.push_back(static_cast<float>(model.last_loss()));
    }
    CHECK_CLOSE(losses, golden.floats("mean_losses"), tolerance(Type::f32, 180));
    CHECK_CLOSE(model.word_vectors(), golden.floats("word_vectors"), tolerance(Type::f32, 180));
  });
}

DEVICE_TEST("a step refuses an id outside the vocabulary before it changes a table") {
  for_each_context({Type::f32}, [](Context& context) {
    SkipGram model(context, {5, 3, 2, 1});
    const std::vector<float> before = model.word_vectors();
    CHECK_THROWS_WITH_AS(model.step({{0, -1}, {1, 2, 3, 4}}, 1),
                         doctest::Contains("id -1 at position 1"), InputError);
    CHECK_THROWS_WITH_AS(model.step({{0, 1}, {1, 2, 3, 5}}, 1),
                         doctest::Contains("id 5 at position 3"), InputError);
    CHECK(model.word_vectors() == before);
  });
}

TEST_CASE("an empty window, and vectors that do not fill their rows, are refused") {
  CHECK_THROWS_WITH(WordExamples({0, 1, 2}, {3}, 0, 1), doctest::Contains("window"));
  CHECK_THROWS_WITH(WordMap({1, 2, 3}, 2), doctest::Contains("not rows of 2"));
  CHECK_THROWS_WITH(WordMap({1, 2, 3}, 0), doctest::Contains("not rows of 0"));
}

TEST_CASE("real neighbours lie within the window, on both sides, and negatives are in the text") {
  std::vector<int> text(50);
  std::iota(text.begin(), text.end(), 0);
  const WordBatch batch = WordExamples(text, {60, 1, 2000, 1}, 3, 1).batch(0);
  std::vector<int> at_distance(7);
  for (size_t i = 0; i < batch.centres.size(); ++i) {
    ++at_distance.at(3 + batch.candidates[2 * i] - batch.centres[i]);
  }
  CHECK(at_distance[3] == 0);
  CHECK(std::count(at_distance.begin(), at_distance.end(), 0) == 1);
  CHECK(at_distance[4] > 3 * at_distance[6]);
  CHECK(*std::max_element(batch.candidates.begin(), batch.candidates.end()) == 49);
}

TEST_CASE("the map ranks by angle, leaves the question out, and flattens without distortion") {
  const WordMap map({1, 0, 0, /**/ 1, 1, 0, /**/ 0, 0, 1, /**/ 0, 5, 5, /**/ 90, 0, -10}, 3);
  CHECK(map.neighbours(0, 9).size() == 4);
  CHECK(map.neighbours(0, 2)[0].id == 4);
  CHECK(map.neighbours(0, 2)[1].similarity == doctest::Approx(std::sqrt(0.5)));
  CHECK(map.analogy(0, 1, 2, 1)[0].id == 3);

  const WordMap::Sheet sheet = map.flatten({0, 1, 2});  // three points always lie in a plane
  CHECK(std::hypot(sheet.x[0] - sheet.x[2], sheet.y[0] - sheet.y[2]) ==
        doctest::Approx(std::sqrt(2)));
}
