// A stage that chooses its device as all stages do, says which, and has nothing else to do.
#include "common/support/cli/program.hpp"

int main(int argc, char** argv) {
  pop::Program program("pretend-gpu", "Says where it would run", pop::Precision::bf16);
  program.lesson([](pop::Lesson&) {});
  program.command("train", "Says where it would train",
                  [](pop::Run& run) { run.record("free_bytes", run.context().free_bytes()); });
  return program.run(argc, argv);
}
