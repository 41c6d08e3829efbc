// ./course profile FILE.cu: compiles a stand-alone CUDA program, and predicts its times on a GPU.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <future>

#include "common/error.hpp"
#include "tools/emulator/predict/message.hpp"
#include "tools/emulator/profile/ptxas.hpp"
#include "tools/emulator/profile/show.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/runner/architecture.hpp"
#include "tools/emulator/runner/device_rules.hpp"
#include "tools/emulator/runner/program.hpp"
#include "tools/emulator/runner/results.hpp"
#include "tools/emulator/runner/scratch.hpp"

using namespace pop_emulator;

namespace {

constexpr int has_no_profile = 1, bad_input = 2;

void refuse_what_the_gpu_lacks(const Program& program, const ProfileOptions& options) {
  const std::vector<Need> lacking = program.lacking();
  if (lacking.empty()) return;
  const Need& need = lacking[0];
  throw pop::InputError(need.file->name, ':', need.line, ": ", need.feature, " needs ",
                        architecture_name(need.architecture), ", and the ", options.gpu.name,
                        " is an sm_", static_cast<int>(options.gpu.architecture), ". Try --gpu ",
                        need.architecture == 80 ? "a100" : "h100");
}

Results run(const std::string& program, const std::string& order, const ProfileOptions& options) {
  pop::Command command{Words{program} + options.arguments,
                       {pop::concat(profiler::order_variable, '=', order)},
                       options.seconds,
                       options.output.json};
  const int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);  // a captured program would get none
  command.prepare = [input] { dup2(input, STDIN_FILENO); };
  return run_checked(command);
}

// A program that tests its results ends with an error here, and that means nothing.
std::string why_it_ended_early(const Results& results, const Profile& profile) {
  const Exit& exit = results.exit;
  if (exit.timed_out) return "The program reached its time limit" + results.stopped_at + '.';
  if (exit.signal == SIGINT) return "The program was interrupted.";
  if (!exit.signal && !exit.status) return "";
  return pop::concat(
      "The program ",
      exit.signal ? "crashed" + results.stopped_at : pop::concat("ended with status ", exit.status),
      profile.timeline.empty() ? "" : ", perhaps because of the invalid results",
      ". Any later launches are missing.");
}

}  // namespace

int main(int argc, char** argv) try {
  std::optional<ProfileOptions> options = read_profile_options(argc, argv);
  if (!options) return 0;
  const std::string& file = options->sources[0];
  pop::Output output(file.substr(file.rfind('/') + 1), options->output);
  for (const std::string& source : options->sources) output.reads(source);
  for (const std::string& note : options->notes) output.note(note);

  const Scratch scratch;
  const Report report(options->report, options->sources, scratch / "recording");
  CompileSettings settings = report.with_recorder(options->compiling);
  settings.libraries =
      settings.libraries + Words{"-Wl,-u,pop_emulator_profiles", POP_PREDICT_LIBRARY};
  Program program(scratch / "program", options->sources, settings);
  refuse_what_the_gpu_lacks(program, *options);
  auto kernels = std::async(std::launch::async, ask_ptxas, *options, program.cuda_sources(),
                            program.settings().standard, scratch / "");
  const Compiled built = program.build();
  const Compiled compiled = with_breaches(built, program.breaches(), settings.root);
  std::fputs(compiled.messages.c_str(), stderr);
  if (!compiled.succeeded) return bad_input;

  profiler::Order order{options->gpu, kernels.get()};
  profiler::Message message;
  message(order);
  write_scratch_file(scratch / "order", message.bytes);
  output.note(
      "Only a sample of each launch runs, so the results that the program prints are NOT VALID.");
  const Results results = run(scratch / "program", scratch / "order", *options);
  std::fputs(results.exit.err.c_str(), stderr);
  if (!std::filesystem::exists(scratch / "order.profile")) {
    output.note("profile: the program ended, with status ", results.exit.status,
                ", before it could hand over its profile");
    return has_no_profile;
  }

  Profile profile;
  profiler::Message{read_file(scratch / "order.profile")}(profile);
  const std::string why = why_it_ended_early(results, profile);
  if (!why.empty() && profile.failure.empty()) profile.notes.push_back(why);
  if (profile.failure.empty() && !results.unchecked.empty()) profile.failure = results.unchecked[0];
  if (profile.failure.empty() || !profile.timeline.empty()) show_profile(output, profile);
  record_profile(output, profile);
  output.record("output", results.exit.out);
  output.record("output_valid", false);
  output.record("status", results.exit.status);
  if (!profile.failure.empty()) {
    output.record("failure", profile.failure);
    output.note("profile: ", profile.failure, " ./course emulate explains such faults.");
  }
  output.finish();
  if (results.exit.signal == SIGINT) return results.exit.status;
  report.write(output, program, profile, Words{scratch / "program"} + options->arguments);
  return profile.failure.empty() && !results.exit.timed_out ? 0 : has_no_profile;
} catch (const std::exception& error) {
  std::fprintf(stderr, "profile: %s\n", error.what());
  return bad_input;
}
