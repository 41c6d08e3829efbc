// Several ranks give what one process gives.
#include "llm/tests/ranks.hpp"

#include "llm/checkpoint/safetensors.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

void check_layouts(const std::string& common, const std::vector<std::pair<int, std::string>>& all) {
  const RanksFolder folder;
  folder.write("pan.txt", "One kernel pops, then two, then ten, and then the whole pan at once.\n");
  folder.succeeds(folder.train() + common + " --out alone");
  for (size_t i = 0; i < all.size(); ++i) {
    const int ranks = all[i].first;
    const std::string& flags = all[i].second;
    INFO(ranks, " ranks ", flags);
    const Finished run = folder.succeeds(
        concat("mpirun -np ", ranks, " ", folder.train(), common, " ", flags, " --out run", i));
    CHECK(run.number("ranks") == ranks);
    CHECK(times_in(run.err, "Saved after") == 1);
    folder.check_same_run(concat("run", i), "alone");
  }
}

void skip_in_the_emulator() {
  if (emulated()) skip("too many steps for the emulator");
}

std::vector<float> running_means(const std::string& path) {
  const Safetensors file(path);
  std::vector<float> all;
  for (const Safetensors::Entry& entry : file.entries()) {
    Shape shape;
    for (const int64_t size : entry.shape) shape.sizes[shape.rank++] = size;
    const std::vector<float> values(shape.count());
    file.read(view(values).reshaped(shape), entry);
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

}  // namespace

DEVICE_TEST("1, 2 and 4 ranks give the same losses, with and without accumulation") {
  skip_in_the_emulator();
  check_layouts(
      "",
      {{1, "--micro-batch 2"}, {2, ""}, {2, "--micro-batch 2"}, {4, ""}, {4, "--micro-batch 1"}});
}

DEVICE_TEST("a sharded optimiser gives the same losses, with and without accumulation") {
  skip_in_the_emulator();
  check_layouts("", {{2, "--shard-optimizer"},
                     {2, "--shard-optimizer --micro-batch 2"},
                     {4, "--shard-optimizer"},
                     {4, "--shard-optimizer --micro-batch 1 --recompute full"}});
}

DEVICE_TEST("three ranks share out SGD on the plain kernels") {
  check_layouts(
      "--kernels plain --optimizer sgd --lr 0.3 --batch 3 --layers 2 --width 4 "
      "--context 4 --tokenizer char --data pan.txt",
      {{3, "--shard-optimizer"}});
}

DEVICE_TEST("ranks share out Muon by whole matrices") {
  skip_in_the_emulator();
  check_layouts("--optimizer muon --embedding-lr 0.01", {{4, "--shard-optimizer"}});
}

DEVICE_TEST("a run saved by 2 ranks resumes on 1, 2 and 4") {
  skip_in_the_emulator();
  const RanksFolder folder;
  const std::string two = folder.train() + "--ranks 2 --shard-optimizer ";
  folder.succeeds(folder.train() + "--out alone");
  folder.succeeds(two + "--out whole");
  folder.succeeds(two + "--out half --stop-after 10");
  for (const int ranks : {1, 2, 4}) {
    const std::string run = concat("on", ranks);
    const Finished resumed =
        folder.succeeds(concat("cp -r half ", run, " && \"$GPT\" train --json --device ",
                               device_flag(), " --resume ", run, " --ranks ", ranks));
    CHECK(times_in(resumed.err, "is sharded") == (ranks > 1));
    folder.check_same_run(run, "alone");
    CHECK_CLOSE(running_means(folder / run + "/state-20.safetensors"),
                running_means(folder / "alone/state-20.safetensors"), 1e-3);
  }
  CHECK(file_bytes(folder / "on2/model.safetensors") ==
        file_bytes(folder / "whole/model.safetensors"));
}

TEST_CASE("two ranks in two network namespaces give the same losses") {
  const RanksFolder folder;
  const double parameters = folder.succeeds(folder.train() + "--out alone").number("parameters");
  setenv("SCRIPT", source_path("llm/tests/two_hosts.sh").c_str(), 1);
  const Finished run = folder.shell("sh \"$SCRIPT\" " + folder.train() + "--out apart");
  if (run.status == 77) skip(run.err);
  INFO(run.err);
  REQUIRE(run.status == 0);
  folder.check_same_run("apart", "alone");
  CHECK(std::stod(file_bytes(folder / "bytes_received")) > 20 * 4 * parameters);
}

GPU_TEST("in fp16, ranks unscale their gradients as one process does") {
  const RanksFolder folder;
  const std::string train = RanksFolder::train() + "--precision fp16 ";
  folder.succeeds(train + "--out alone");
  folder.succeeds(train + "--out whole --ranks 2");
  folder.succeeds(train + "--out sharded --ranks 2 --shard-optimizer");
  for (const char* run : {"whole", "sharded"}) {
    for (const char* key : {"loss", "gradient_norm", "loss_scale"}) {
      INFO(concat(run, ", ", key));
      REQUIRE(folder.logged(run, key).size() == 20);
      CHECK_CLOSE(folder.logged(run, key), folder.logged("alone", key), tolerance(Type::f16));
    }
  }
}

DEVICE_TEST("the split block gives one process's outputs and gradients, at the predicted cost") {
  const RanksFolder folder;
  std::vector<std::string> cases = {"--ranks 2"};
  if (!emulated()) {
    cases.push_back("--ranks 4 --width 128");
    cases.push_back("--ranks 3 --heads 3 --width 111 --context 9 --batch 5 --kernels plain");
  }
  if (has_type(Type::bf16)) cases.push_back("--precision bf16");
  if (has_type(Type::f16)) cases.push_back("--precision fp16");
  for (const std::string& flags : cases) {
    INFO(flags);
    const Finished run = folder.succeeds(
        concat("\"$GPT\" tensor-parallel --json --device ", device_flag(), " ", flags));
    CHECK(run.number("checks") >= 6);
    if (emulated()) continue;  // whose sizes are too small for the formulas to leave vectors out
    for (const char* split : {"tensor/", "sequence/"}) {
      for (const char* cost : {"weights", "kept", "sent_forward", "sent_backward"}) {
        const std::string path = concat(split, cost);
        INFO(path);
        CHECK(run.number(path + "/bytes/1") ==
              doctest::Approx(run.number(path + "/predicted_bytes")).epsilon(0.08));
      }
    }
  }
}

TEST_CASE("the scaling lesson measures each number of ranks, and labels its projection") {
  const RanksFolder folder;
  const Finished run = folder.succeeds(
      "\"$GPT\" scaling --json --device cpu --ranks 4 --layers 1 --width 16 --batch 2 --steps 1");
  REQUIRE(run.number("measured") == 3);
  CHECK(run.number("measured/1/ranks") == 2);
  CHECK(run.number("measured/1/weak_ms") > 0);
  CHECK(run.number("projected/5/weak_ms") > run.number("projected/0/weak_ms"));
  CHECK(times_in(run.err, "A projection, not measured") == 1);
}
