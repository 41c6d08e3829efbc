#include <algorithm>
#include <numeric>

#include "03_training_loop/lstm_model.hpp"
#include "03_training_loop/sampler/sampler.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Floats = std::vector<float>;

int draw(Context& context, const Version<DrawToken>& version, const Floats& z,
         const Sampling& sampling, uint64_t seed) {
  const Buffer logits = upload(context, z, view(z).shape);
  const Buffer token = upload(context, std::vector<int>{-7}, {1});
  version.code(context, token, logits, sampling, Random(seed));
  return download_ints(token)[0];
}

Floats shares_drawn(const Floats& probabilities, const Sampling& sampling) {
  Context cpu;
  Floats z, shares(probabilities.size(), 0);
  for (const float probability : probabilities) z.push_back(std::log(probability) + 3);
  constexpr int draws = 20000;
  for (int i = 0; i < draws; ++i)
    shares[draw(cpu, draw_token_versions().rows[0], z, sampling, i)] += 1.0f / draws;
  return shares;
}

void check_shares(const Sampling& sampling, const Floats& weights) {
  const Floats shares = shares_drawn({0.15f, 0.5f, 0.05f, 0.3f}, sampling);
  const float total = std::accumulate(weights.begin(), weights.end(), 0.0f);
  for (size_t i = 0; i < shares.size(); ++i) {
    CHECK(std::fabs(shares[i] - weights[i] / total) <= (weights[i] == 0 ? 0 : 0.012));
  }
}

}  // namespace

TEST_CASE("tokens are drawn as often as their probabilities say") {
  check_shares({1}, {15, 50, 5, 30});
  check_shares({0.5f}, {15 * 15, 50 * 50, 5 * 5, 30 * 30});
  check_shares({0}, {0, 1, 0, 0});
  check_shares({1, 3}, {15, 50, 0, 30});
  check_shares({1, 1000}, {15, 50, 5, 30});
  check_shares({1, 0, 0.7f}, {0, 50, 0, 30});
  check_shares({1, 0, 0}, {0, 1, 0, 0});
}

DEVICE_TEST("every version draws the reference's token") {
  Context cpu;
  for_each_version(draw_token_versions(), {Type::f32}, [&](Context& context, const auto& version) {
    int taken = 0;
    for (const int64_t vocabulary : {1, 79, emulated() ? 2051 : 50257}) {
      Floats z = random_values(vocabulary, vocabulary, Type::f32, 6);
      if (vocabulary > 1) z[vocabulary / 2] = -INFINITY;
      for (const Sampling sampling : {Sampling{0}, {0.7f}, {3, 5}, {1, 0, 0.4f}}) {
        if (!version.takes(context, Tensor(), view(z), sampling, Random(0))) continue;
        for (int seed = 0; seed < (emulated() ? 1 : 8); ++seed, ++taken) {
          CHECK(draw(context, version, z, sampling, seed) ==
                draw(cpu, draw_token_versions().rows[0], z, sampling, seed));
        }
      }
    }
    CHECK(taken > 0);
    CHECK(draw(context, version, Floats(300, NAN), {1}, 1) == -1);
  });
}

DEVICE_TEST("logits of ±10,000 give a token, and one NaN or infinity gives none") {
  for_each_version(draw_token_versions(), {Type::f32}, [](Context& context, const auto& version) {
    for (const Sampling sampling : {Sampling{0}, {0.7f}}) {
      for (const int place : {0, 290}) {
        Floats z(300, -1e4f);
        z[place] = 1e4f;
        CHECK(draw(context, version, z, sampling, 1) == place);
        for (const float bad : {NAN, INFINITY}) {
          z[place] = bad;
          CHECK(draw(context, version, z, sampling, 1) == -1);
        }
      }
    }
  });
}

DEVICE_TEST("reading a text in pieces gives the loss of reading it at once") {
  for_each_context(float_types, [](Context& context) {
    const int64_t length = emulated() ? 4 : 70;
    const std::vector<int> text = Random(1).integers(length + 1, 11);
    LstmModel model({11, 8, 8, 2});
    Arena arena(context);
    model.parameters.allocate(context, arena, false);
    model.parameters.initialise(context.seed());
    model.allocate(context, arena, {1, length, false});
    const Buffer ids = upload(context, std::vector<int>(text.begin(), text.end() - 1), {1, length});
    const Buffer targets =
        upload(context, std::vector<int>(text.begin() + 1, text.end()), {length});
    const Buffer losses = poisoned(context, {length});
    classifier_loss(context, losses, {}, model.forward({context, ids, false, {}}), model.head(),
                    targets);

    const auto decoder = model.decoder(context);
    decoder->feed({3, 4});
    decoder->reset();
    decoder->feed({text.begin(), text.end() - 2});
    const Floats z = download(decoder->feed({text[length - 1]}));
    double sum = 0;
    for (int j = 0; j < 11; ++j) sum += std::exp(z[j]);
    CHECK_CLOSE(Floats{static_cast<float>(std::log(sum) - z[text[length]])},
                download(losses[length - 1]), tolerance(context.type(), 64));
  });
}
