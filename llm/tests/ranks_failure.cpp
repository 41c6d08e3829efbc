// When one rank fails, all end, with a reason, and the last checkpoint is whole.
#include "common/support/profile.hpp"
#include "llm/checkpoint/safetensors.hpp"
#include "llm/tests/ranks.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

constexpr int timeout_seconds = 8, launcher_seconds = 10;  // to notice, and to end the rest

// Starts two ranks that save after every step, and signals one after the first save.
Finished signal_a_rank(const RanksFolder& folder, int rank, const std::string& signal) {
  if (emulated()) skip("the emulator has no part in this");
  folder.write("rank.sh",
               concat("echo $$ >pid$OMPI_COMM_WORLD_RANK$PMI_RANK\nexec ", folder.train(),
                      "--shard-optimizer --out run --steps 1000000 --save-every 1 ",
                      "--rank-timeout ", timeout_seconds, "\n"));
  // mpirun does not wait for a rank that it has killed, which takes a moment to leave its GPU.
  const std::string living = "ps -o stat= -p $(cat pid0),$(cat pid1) | grep -v Z";
  const Finished run = folder.shell(
      concat("mpirun -np 2 sh rank.sh & launcher=$!\n",
             "until [ -e run/model.safetensors ]; do kill -0 $launcher || exit; sleep 0.1; done\n",
             "date +%s >signalled; kill -", signal, " $(cat pid", rank, ")\n",
             "wait $launcher; status=$?\n", "for try in $(seq 100); do ", living,
             " >/dev/null || break; sleep 0.1; done\n", "date +%s >ended; exit $status"));
  INFO(run.err);
  CHECK(std::stoll(file_bytes(folder / "ended")) - std::stoll(file_bytes(folder / "signalled")) <=
        timeout_seconds + launcher_seconds);
  CHECK(folder.shell(living).out == "");

  const std::string step = Safetensors(folder / "run/model.safetensors").metadata("step");
  const Finished resumed =
      folder.succeeds(concat("\"$GPT\" train --json --device ", device_flag(),
                             " --resume run --stop-after $((", step, " + 1))"));
  CHECK(resumed.number("steps") == std::stoll(step) + 1);
  return run;
}

void check_refused(const RanksFolder& folder, const std::string& script, const std::string& why) {
  const Finished run = folder.shell(script);
  INFO(script, "\n", run.err);
  CHECK(run.status == 2);
  CHECK(times_in(run.err, why) == 1);
}

std::string some_text(const std::string& word) {
  std::string text;
  for (int i = 0; i < 100; ++i) text += concat(word, " ", i % 7, " pops in the pan.\n");
  return text;
}

}  // namespace

DEVICE_TEST("killing the rank that saves ends all ranks") {
  const RanksFolder folder;
  CHECK(signal_a_rank(folder, 0, "KILL").status != 0);
}

DEVICE_TEST("a rank that is stopped ends all ranks within the time limit") {
  const RanksFolder folder;
  const Finished run = signal_a_rank(folder, 1, "STOP");
  INFO(run.err);
  CHECK(run.status != 0);
  CHECK(times_in(run.err, concat("Rank 0 has waited ", timeout_seconds, " s")) == 1);
}

DEVICE_TEST("SIGTERM to one rank makes all of them save and stop at the same step") {
  const RanksFolder folder;
  const Finished run = signal_a_rank(folder, 1, "TERM");
  CHECK(run.status == 0);
  CHECK(run.number("interrupted") == 1);
}

TEST_CASE("Ctrl-C lets the ranks of --ranks save and stop, however long that takes") {
  const RanksFolder folder;
  // A terminal signals the whole group. The ranks are held up for longer than mpirun would wait.
  const Finished run = folder.succeeds(concat(
      "setsid ", folder.train(), "--ranks 2 --out run --steps 1000000 --save-every 1 & group=$!\n",
      "until [ -e run/model.safetensors ]; do kill -0 $group || exit; sleep 0.1; done\n",
      "rank=$(ps -o pid= --ppid $(ps -o pid= --ppid $group | tail -n 1) | tail -n 1)\n",
      "kill -STOP $rank; kill -INT -$group; sleep 1.5; kill -STOP $rank; sleep 2\n",
      "kill -CONT $rank; wait $group"));
  CHECK(run.number("interrupted") == 1);
}

DEVICE_TEST("a rank that cannot read its data ends all ranks, and is named") {
  if (emulated()) skip("the emulator has no part in this");
  const RanksFolder folder;
  folder.write("pan.txt", some_text("Kernel"));
  const std::string train = folder.train() + "--tokenizer char --out run --data ";
  folder.succeeds(train + "pan.txt --stop-after 5");
  const std::string saved = file_bytes(folder / "run/model.safetensors");

  const std::string resume = "\"$GPT\" train --resume run --device " + device_flag();
  const double start = seconds_now();
  check_refused(folder, concat("mpirun -np 1 ", resume, " : -np 1 ", resume, " --data lost.txt"),
                "rank 1 on ");
  CHECK(seconds_now() - start < 60);  // it did not wait for the time limit
  CHECK(file_bytes(folder / "run/model.safetensors") == saved);
}

TEST_CASE("ranks that were given different data or settings refuse to train") {
  const RanksFolder folder;
  folder.write("pan.txt", some_text("Kernel"));
  folder.write("pot.txt", some_text("Lekner"));
  const std::string train = folder.train() + "--tokenizer char ";
  const std::string both = concat("mpirun -np 1 ", train, "--data pan.txt : -np 1 ", train);
  check_refused(folder, both + "--data pot.txt", "differ in their data");
  check_refused(folder, both + "--data pan.txt --seed 2", "differ in their settings");
}

TEST_CASE("an mpirun that tells no rank is named, and not started again") {
  const RanksFolder folder;
  folder.write("mpirun", "#!/bin/sh\nmkdir started && shift 4 && exec \"$@\"\n");
  const Finished run =
      folder.shell("chmod +x mpirun; PATH=$PWD:$PATH " + folder.train() + "--ranks 2");
  INFO(run.err);
  CHECK(run.status == 1);
  CHECK(times_in(run.err, "has not told this process its rank") == 1);
}

TEST_CASE("sizes that the ranks do not divide are refused by name, once") {
  const RanksFolder folder;
  check_refused(folder, folder.train() + "--ranks 3", "--batch 8 cannot be shared equally by 3");
  const std::string split = "\"$GPT\" tensor-parallel --device cpu --width 12 ";
  check_refused(folder, split + "--heads 3", "--heads 3 cannot be shared equally by 2");
  check_refused(folder, split + "--context 7", "--context 7 cannot be shared equally by 2");
  check_refused(folder, "mpirun -np 2 \"$GPT\" sample", "sample runs in one process");
}
