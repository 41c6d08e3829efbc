// However a run ends, its last good checkpoint survives, and going on from there changes nothing.
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "llm/checkpoint/run_folder.hpp"
#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

// The program in the background, with its output in the file `log`.
class Running {
 public:
  Running(const Workshop& shop, const Words& arguments, rlim_t largest_file = RLIM_INFINITY) {
    Words words = Words{program_path(shop.program)} + arguments + shop.on_device();
    const std::string log = shop.write("log", "");

    process_ = fork();
    REQUIRE(process_ >= 0);
    if (process_ > 0) return;
    const rlimit limit = {largest_file, largest_file};
    if (largest_file != RLIM_INFINITY) setrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);  // so that the write fails, as on a full disk
    dup2(open(log.c_str(), O_WRONLY), STDERR_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (chdir(shop.path().c_str()) == 0) replace_process(words);
    _exit(127);
  }
  Running(const Running&) = delete;
  ~Running() {
    if (process_ > 0) end(SIGKILL);
  }

  int end(int signal = 0) {  // returns the exit status, or -1 if the signal killed it
    kill(process_, signal);
    int status = 0;
    waitpid(std::exchange(process_, 0), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

 private:
  pid_t process_;
};

void wait_for(const std::string& path) {
  for (int tries = 0; tries < 200'000 && !path_exists(path); ++tries) usleep(200);
  REQUIRE(path_exists(path));
}

}  // namespace

TEST_CASE("a hundred kills at random moments each resume to the same bytes") {
  Workshop shop;
  shop.start_quickly();
  const Words training = {"--steps", "8", "--save-every", "1", "--eval-every", "8", "--overwrite"};
  const Words train = shop.tiny("killed") + training;
  double seconds = seconds_now();
  shop.succeed(shop.tiny("whole") + training);
  seconds = seconds_now() - seconds;

  std::set<int64_t> steps_found;
  for (int kills = 0, trial = 0; kills < 100; ++trial) {
    const TemporaryFolder old;
    if (trial > 0) std::filesystem::rename(shop / "killed", old / "killed");
    Running running(shop, train);
    usleep(1e6 * seconds * Random(1).uniform(trial));
    const bool killed = running.end(SIGKILL) == -1;
    kills += killed;

    const bool saved = path_exists(shop / "killed/model.safetensors");
    steps_found.insert(saved ? Checkpoint(shop / "killed").step() : 0);
    seconds *= !killed ? 0.9 : saved ? 1 : 1.02;  // follows the machine's speed as it changes
    shop.succeed(saved ? Words{"train", "--resume", "killed"} : train);
    REQUIRE(shop.checkpoint("killed", 8) == shop.checkpoint("whole", 8));
    REQUIRE(names_in(shop / "killed") == names_in(shop / "whole"));
  }
  CHECK(steps_found.size() >= 4);
}

TEST_CASE(
    "Ctrl-C, SIGTERM, a lost terminal or pipe save and exit, and no other run gets in first") {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    ::signal(signal, SIG_DFL);  // a child inherits what its parent ignores
    const Workshop shop;
    const Words training = {"--steps", "100000000"};
    Running running(shop, shop.tiny("a") + training);
    wait_for(shop / "a/metrics.jsonl");
    shop.refuse(shop.tiny("a") + Words{"--overwrite"}, "another run is writing");
    shop.refuse({"train", "--resume", "a"}, "the run in a is still running");
    CHECK(running.end(signal) == 0);
    CHECK(contains(file_bytes(shop / "log"), "Interrupted, and saved"));

    const int step = Checkpoint(shop / "a").step();
    shop.succeed(shop.tiny("b") + training + Words{"--stop-after", concat(step)});
    CHECK(shop.checkpoint("a", step) == shop.checkpoint("b", step));
  }
}

TEST_CASE("under nohup a run outlives its terminal") {
  const Workshop shop;
  const auto before = signal(SIGHUP, SIG_IGN);
  Running running(shop, shop.tiny("a") + Words{"--steps", "3000"});
  signal(SIGHUP, before);
  wait_for(shop / "a/metrics.jsonl");
  CHECK(running.end(SIGHUP) == 0);
  CHECK(Checkpoint(shop / "a").step() == 3000);
}

TEST_CASE("a folder in which a run could not save is refused before it starts") {
  const Workshop shop;
  shop.refuse(shop.tiny("text.txt"), "text.txt is a file");

  REQUIRE(chmod(shop.path().c_str(), 0555) == 0);
  const bool root = geteuid() == 0;  // who may write anywhere
  if (root && seteuid(65534) != 0) skip("there is no user but root");
  CHECK_THROWS_WITH_AS(RunFolder{shop.path()}, doctest::Contains("cannot save in"), InputError);
  if (root) REQUIRE(seteuid(0) == 0);
  REQUIRE(chmod(shop.path().c_str(), 0700) == 0);
}

TEST_CASE("a disk that fills up during a save leaves the last checkpoint") {
  // With AdamW it is the state that does not fit, and with SGD the weights.
  for (const std::string optimizer : {"adamw", "sgd"}) {
    const Workshop shop;
    shop.succeed(shop.tiny("a") +
                 Words{"--steps", "4", "--stop-after", "2", "--optimizer", optimizer});
    const std::string before = shop.checkpoint("a", 2);
    CHECK(Running(shop, {"train", "--resume", "a"}, 5000).end() == 1);
    CHECK(contains(file_bytes(shop / "log"), "cannot write a/"));
    CHECK(shop.checkpoint("a", 2) == before);
    CHECK(shop.succeed({"train", "--resume", "a"}).number("steps") == 4);
  }
}

TEST_CASE("a loss that turns NaN stops the run at that step, and keeps the last good checkpoint") {
  const Workshop shop;
  // With this rate, weight decay multiplies every weight by about -100 in each step.
  const Finished run = shop.run(shop.tiny("a") + Words{"--steps", "200", "--lr", "1000",
                                                       "--warmup-steps", "0", "--save-every", "2"});
  CHECK(run.status == 1);
  const int64_t kept = Checkpoint(shop / "a").step();
  CHECK_MESSAGE((contains(run.err, concat(" step ", kept + 1, ": ")) ||
                 contains(run.err, concat(" step ", kept + 2, ": "))),
                run.err);
  CHECK(contains(run.err, concat("a keeps step ", kept)));
  shop.succeed({"eval", "--model", "a", "--split", "val"});
}

TEST_CASE("--overwrite keeps the earlier model if the new run diverges or fills the disk") {
  const Workshop shop;
  shop.succeed(shop.tiny("a") + Words{"--steps", "4"});
  const std::string before = shop.checkpoint("a", 4);
  const Words files = names_in(shop / "a");
  const Words again = shop.tiny("a") + Words{"--overwrite", "--save-every", "2", "--steps", "200"};

  CHECK(Running(shop, again, 5000).end() == 1);
  CHECK(shop.checkpoint("a", 4) == before);
  CHECK(names_in(shop / "a") == files);

  const Finished diverged = shop.run(again + Words{"--lr", "1000", "--warmup-steps", "0"});
  CHECK(diverged.status == 1);
  CHECK(contains(diverged.err, "a/replacement.unfinished keeps step"));
  CHECK(contains(diverged.err, "The earlier model stays in a"));
  CHECK(shop.checkpoint("a", 4) == before);
  CHECK(shop.succeed({"train", "--resume", "a"}).number("steps") == 4);

  shop.succeed(again + Words{"--steps", "4"});
  CHECK(names_in(shop / "a") == files);
}

TEST_CASE("a replacement that is interrupted leaves the earlier model, and can be resumed") {
  const Workshop shop;
  shop.succeed(shop.tiny("a") + Words{"--steps", "4"});
  const std::string before = shop.checkpoint("a", 4);
  Running running(shop, shop.tiny("a") + Words{"--overwrite", "--steps", "100000000"});
  wait_for(shop / "a/replacement.unfinished/metrics.jsonl");
  CHECK(running.end(SIGTERM) == 0);
  CHECK(contains(file_bytes(shop / "log"), "The earlier model stays in a"));
  CHECK(shop.checkpoint("a", 4) == before);

  const int64_t step = Checkpoint(shop / "a/replacement.unfinished").step() + 5;
  shop.succeed({"train", "--resume", "a", "--stop-after", concat(step)});
  CHECK(Checkpoint(shop / "a").step() == step);
  CHECK_FALSE(path_exists(shop / "a/replacement.unfinished"));
}

TEST_CASE("a replacement that is killed at any moment leaves the earlier model or the new one") {
  Workshop shop;
  shop.start_quickly();
  const Words training = {"--steps", "4", "--save-every", "1", "--overwrite"};
  shop.succeed(shop.tiny("old") + training + Words{"--tokenizer", "word"});
  double seconds = seconds_now();
  shop.succeed(shop.tiny("new") + training);
  seconds = seconds_now() - seconds;

  std::set<std::string> outcomes;
  for (int trial = 0; trial < 40 || (outcomes.size() < 2 && trial < 400); ++trial) {
    std::filesystem::remove_all(shop / "a");
    std::filesystem::copy(shop / "old", shop / "a", std::filesystem::copy_options::recursive);
    Running running(shop, shop.tiny("a") + training);
    usleep(1e6 * seconds * (0.5 + Random(2).uniform(trial) / 2));
    seconds *= running.end(SIGKILL) == -1 ? 1.05 : 0.9;  // keeps close to the end of the run

    shop.succeed({"sample", "--model", "a", "--tokens", "1"});
    const bool replaced = shop.checkpoint("a", 4) == shop.checkpoint("new", 4);
    REQUIRE((replaced || shop.checkpoint("a", 4) == shop.checkpoint("old", 4)));
    outcomes.insert(replaced ? "new" : "old");
  }
  CHECK(outcomes.size() == 2);
}
