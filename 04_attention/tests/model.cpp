// The attention-only model, and the task that it learns.
#include <numeric>

#include "03_training_loop/sampler/decoder.hpp"
#include "04_attention/attention_model.hpp"
#include "04_attention/recall/recall.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

DEVICE_TEST("the attention model's loss and every gradient match PyTorch") {
  const Golden golden("04_attention", "model");
  for_each_context({Type::f32}, [&](Context& context) {
    if (emulated() && context.fast()) return;  // its kernels have tests of their own
    AttentionModel model({5, 7, 6, 2, 2});
    Arena arena(context);
    model.parameters.allocate(context, arena, true);
    model.allocate(context, arena, {3, 6, true});
    for (const Parameter& p : model.parameters.table()) copy(p.master, view(golden.floats(p.name)));

    const Buffer ids = upload(context, golden.ints("ids"), {3, 6});
    const Buffer targets = upload(context, golden.ints("targets"), {3, 6});
    const Buffer counted = upload(context, std::vector<float>{18}, {1});
    const Buffer losses = poisoned(context, {3, 6}), d_features = poisoned(context, {3, 6, 6});
    const Pass pass{context, ids};
    classifier_loss(context, losses, d_features, model.forward(pass), model.head(), targets,
                    counted);
    model.backward(pass, d_features);

    const std::vector<float> each = download(losses);
    const double limit = tolerance(Type::f32, 1000);
    const std::vector<float> loss = {std::accumulate(each.begin(), each.end(), 0.0f) / 18};
    CHECK_CLOSE(loss, golden.floats("loss"), limit);
    for (const Parameter& p : model.parameters.table()) {
      INFO(p.name);
      CHECK_CLOSE(download(p.gradient), golden.floats("d_" + p.name), limit);
    }

    // The decoder reads the first sequence in pieces, and must score its last token alike.
    const std::vector<int> all = golden.ints("ids");
    const auto logits = golden.floats("logits").begin();
    const std::unique_ptr<Decoder> decoder = model.decoder(context);
    decoder->feed({all[4], all[4]});
    decoder->reset();
    decoder->feed({all[0], all[1], all[2]});
    decoder->feed({all[3], all[4]});
    CHECK_CLOSE(download(decoder->feed({all[5]})), std::vector<float>(logits + 25, logits + 30),
                limit);
    CHECK_THROWS_AS(decoder->feed({0, 0}), InputError);
  });
}

TEST_CASE("the recall task asks for the list backwards, and never shows an answer") {
  const RecallTask task(5, Random(1));
  const Batch batch = read_batch(task, task.vocabulary, 0, 2);
  for (int answer = 0; answer < 5; ++answer) {
    const int t = 5 + answer;
    CHECK(batch.ids[t] == RecallTask::question);
    CHECK(batch.targets[t] == batch.ids[t - RecallTask::distance(answer)]);
    CHECK(batch.targets[answer] == masked);
  }
  CHECK_FALSE(std::equal(&batch.ids[0], &batch.ids[5], &batch.ids[10]));
}
