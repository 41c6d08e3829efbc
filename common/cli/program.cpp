#include "common/cli/program.hpp"

#include <cstdio>

#include "common/cli/device_choice.hpp"
#include "common/cli/printable.hpp"

namespace pop {
namespace {

void introduce(Run& run, const std::string& title, const DeviceChoice& choice, bool emulating) {
  run.record("device", run.context().device_name());
  run.record("hardware", run.context().describe());
  const std::string why = choice.no_gpu.empty() ? "" : concat(" (no GPU: ", choice.no_gpu, ")");
  run.note(run.styled(Style::bold, title), " on ", run.context().describe(), why);
  if (emulating && !why.empty())
    run.note("The GPU's kernels run in the emulator, which checks them.");
}

}  // namespace

Program::Program(std::string name, std::string summary, Precision best)
    : name_(std::move(name)), summary_(std::move(summary)), best_(best) {}

Flags& Program::lesson(std::function<void(Lesson&)> body) {
  return experiment("", "", std::move(body));
}

Flags& Program::experiment(std::string name, std::string help, std::function<void(Lesson&)> body) {
  bodies_.push_back({std::move(body), nullptr});
  return usages_.emplace_back(Usage{std::move(name), std::move(help), {}}).flags;
}

Flags& Program::command(std::string name, std::string help, std::function<void(Run&)> body,
                        Uses uses) {
  std::vector<std::string> without = {"--lines"};
  if (uses != Uses::kernels_and_pictures) without.push_back("--figures");
  if (uses == Uses::host_alone) {
    without.insert(without.end(), {"--kernels", "--precision", "--nondeterministic", "--max-sm"});
  }
  bodies_.push_back({nullptr, std::move(body), uses});
  return usages_.emplace_back(Usage{std::move(name), std::move(help), {}, without}).flags;
}

int Program::parse_and_run(int argc, char** argv) {
  DeviceFlags device;
  OutputSettings output;
  bool counts_by_line = false;
  Flags shared;
  device.add_everyday(shared);
  shared.add("--report", output.report, "Write this run's pictures to an HTML file")
      .add("--json", output.json, "Print one JSON object; the text goes to stderr");
  device.add_advanced(shared.advanced());
  shared.add("--figures", output.figures, "Write the pictures to a folder, as SVG files")
      .add("--lines", counts_by_line, "Give the emulator's counts for each line of a kernel");

  const auto [chosen, given] = parse_command_line(argc, argv, name_, summary_, usages_, shared);
  if (chosen < 0) return 0;
  const Body& body = bodies_[chosen];
  const std::string& command = usages_[chosen].name;
  const std::string title = command.empty() ? name_ : concat(name_, " ", command);
  if (after_parsing) after_parsing(command, given, device, output);
  if (body.uses == Uses::host_alone) {
    if (device.device != "auto" && device.device != "cpu") {
      throw InputError("--device ", device.device, " has no effect on ", command,
                       ", which runs no kernels: leave it out");
    }
    device.device = "cpu";
  }
  const DeviceChoice choice = choose_device(device, best_, body.lesson != nullptr, argv);

  const std::vector<std::string> for_tuned_gpu = {"--nondeterministic", "--max-sm"};
  if (body.command) {
    Run run(title, output, choice.settings);
    run.set_given(given);
    if (device.device == "cpu") run.refuse(for_tuned_gpu, "with --device cpu");
    if (device.kernels == "plain") run.refuse(for_tuned_gpu, "with --kernels plain");
    introduce(run, title, choice, false);
    body.command(run);
    run.finish();
    return run.failed() || emulation::findings() > 0 ? 1 : 0;
  }
  Lesson lesson(title, output, choice.settings, choice.gpu ? &*choice.gpu : nullptr);
  lesson.counts_by_line = counts_by_line;
  lesson.set_given(given);
  if (device.device == "cpu") lesson.refuse(for_tuned_gpu, "with --device cpu");
  if (!lesson.emulated()) lesson.refuse({"--lines"}, "without --device emulated");
  introduce(lesson, title, choice, lesson.emulated());
  body.lesson(lesson);
  lesson.finish();
  if (lesson.failed()) return 1;

  // What an experiment counts and draws depends on the device, and is known only now.
  if (command.empty()) return 0;
  if (!lesson.counted())
    lesson.refuse({"--lines"}, concat("on ", command, ", which counts nothing"));
  if (!lesson.has_pictures())
    lesson.refuse({"--figures"}, concat("on ", command, ", which draws nothing"));
  return 0;
}

int Program::run(int argc, char** argv) {
  try {
    return parse_and_run(argc, argv);
  } catch (const std::exception& error) {
    const std::string message = on_error ? on_error(error.what()) : error.what();
    if (!message.empty())
      std::fprintf(stderr, "%s: %s\n", name_.c_str(), printable(message).c_str());
    return dynamic_cast<const InputError*>(&error) ? 2 : 1;
  }
}

}  // namespace pop
