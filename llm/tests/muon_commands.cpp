// `train --optimizer muon`, for each architecture.
#include <cmath>
#include <set>

#include "common/support/json.hpp"
#include "llm/checkpoint/safetensors.hpp"
#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

struct Trainee {
  const char *program, *flags;
  std::set<std::string> matrices, embeddings;
};

const Trainee trainees[] = {
    {"03_training_loop", "--embedding-width 8", {"lstm.0.input", "lstm.0.hidden"}, {"embedding"}},
    {"05_gpt_mini",
     "--heads 2",
     {"h.0.attn.c_attn.weight", "h.0.attn.c_proj.weight", "h.0.mlp.c_fc.weight",
      "h.0.mlp.c_proj.weight"},
     {"wte.weight", "wpe.weight"}},
    {"06_llama",
     "--heads 2",
     {"model.layers.0.self_attn.q_proj.weight", "model.layers.0.self_attn.k_proj.weight",
      "model.layers.0.self_attn.v_proj.weight", "model.layers.0.self_attn.o_proj.weight",
      "model.layers.0.mlp.gate_proj.weight", "model.layers.0.mlp.up_proj.weight",
      "model.layers.0.mlp.down_proj.weight"},
     {"model.embed_tokens.weight"}},
};

Words with_muon(const Trainee& trainee, const std::string& flags) {
  return split(concat("train --data text.txt --tokenizer char --layers 1 --width 16 --context 8 ",
                      "--batch 4 --optimizer muon --warmup-steps 0 ", trainee.flags, " ", flags),
               ' ');
}

std::set<std::string> tensors_that_differ(const Workshop& shop, const std::string& a,
                                          const std::string& b) {
  const Safetensors first(shop / a + "/model.safetensors"), second(shop / b + "/model.safetensors");
  const auto read = [](const Safetensors& file, size_t i) {
    const Safetensors::Entry& entry = file.entries()[i];
    Shape shape;
    for (const int64_t size : entry.shape) shape.sizes[shape.rank++] = size;
    std::vector<float> values(shape.count());
    file.read(view(values).reshaped(shape), entry);
    return values;
  };
  std::set<std::string> names;
  for (size_t i = 0; i < first.entries().size(); ++i) {
    if (read(first, i) != read(second, i)) names.insert(first.entries()[i].name);
  }
  return names;
}

}  // namespace

DEVICE_TEST("with Muon every model learns, and resumes to the same bytes") {
  if (emulated()) skip("too many steps for the emulator");
  for (const Trainee& trainee : trainees) {
    INFO(std::string(trainee.program));
    Workshop shop;
    shop.program = trainee.program;
    const std::string flags =
        "--steps 60 --lr 0.01 --muon-momentum 0.8 --cooldown-share 0.5 --out ";
    CHECK(shop.succeed(with_muon(trainee, flags + "whole")).number("val_loss") < 2.8);
    shop.succeed(with_muon(trainee, flags + "halves --stop-after 35"));
    shop.refuse({"train", "--resume", "halves", "--muon-lr", "0.1"}, "--muon-lr is ");
    shop.succeed({"train", "--resume", "halves"});
    CHECK((shop.checkpoint("halves", 60) == shop.checkpoint("whole", 60)));
  }
}

TEST_CASE("Muon's flags take effect, and each learning rate only on its own parameters") {
  for (const Trainee& trainee : trainees) {
    INFO(std::string(trainee.program));
    Workshop shop;
    shop.program = trainee.program;
    shop.succeed(with_muon(trainee, "--steps 1 --out usual"));
    shop.succeed(with_muon(trainee, "--steps 1 --out matrices --muon-lr 0.3"));
    shop.succeed(with_muon(trainee, "--steps 1 --out embeddings --embedding-lr 0.3"));
    CHECK(tensors_that_differ(shop, "usual", "matrices") == trainee.matrices);
    CHECK(tensors_that_differ(shop, "usual", "embeddings") == trainee.embeddings);
  }

  const Workshop shop;
  const auto trained = [&](const std::string& flags) { return with_muon(trainees[0], flags); };
  shop.succeed(trained("--steps 2 --out usual"));
  shop.succeed(trained("--steps 2 --out forgetful --muon-momentum 0.1"));
  CHECK(tensors_that_differ(shop, "usual", "forgetful").count("lstm.0.hidden") == 1);
  shop.refuse(trained("--lr 0 --muon-lr 0.02"), "follow the schedule of --lr");
  CHECK(shop.succeed(trained("--plan")).number("memory/scratch") >
        shop.succeed(shop.tiny("a") + Words{"--plan"}).number("memory/scratch"));
}

TEST_CASE("preset speedrun starts from a blind guess, learns, and cools down to nothing") {
  Workshop shop;
  shop.program = "06_llama";
  const Finished run = shop.succeed(
      split("train --preset speedrun --data text.txt --layers 1 --width 16 --context 8 --batch 8 "
            "--steps 50 --out a",
            ' '));
  CHECK(contains(run.err, "muon at 0.05, with adamw at 0.1 for embeddings and 0.006 for the rest"));
  CHECK(run.number("val_loss") < 2.8);

  std::vector<float> lrs, losses;
  for (const std::string& text : split(file_bytes(shop / "a/metrics.jsonl"), '\n')) {
    const JsonField line = parse_json(text, "the log");
    if (!line["loss"]) continue;
    lrs.push_back(line["lr"].number(0, 1));
    losses.push_back(line["loss"].number(0, 100));
  }
  REQUIRE(lrs.size() == 50);
  CHECK_CLOSE((std::vector{lrs[0], lrs[25], lrs[40], lrs[49]}),
              (std::vector{0.006f, 0.006f, 0.0024f, 0.00024f}), 1e-4);
  const JsonField config = parse_json(file_bytes(shop / "a/config.json"), "the config");
  CHECK(losses[0] == doctest::Approx(std::log(config["vocab_size"].number(1, 1000))));
}
