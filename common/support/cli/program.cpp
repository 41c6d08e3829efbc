#include "common/support/cli/program.hpp"

#include <cstdio>

#include "common/support/cli/device_choice.hpp"
#include "common/support/cli/printable.hpp"

namespace pop {
namespace {

void introduce(Run& run, const std::string& title, const DeviceChoice& choice, bool emulating) {
  run.record("device", run.context().device_name());
  std::string hardware = run.context().describe();
  if (run.given("--quantize int8")) hardware += " with int8 weights";
  run.record("hardware", hardware);
  const std::string why = choice.no_gpu.empty() ? "" : concat(" (no GPU: ", choice.no_gpu, ")");
  run.note(run.styled(Style::bold, title), " on ", hardware, why);
  if (emulating && !why.empty())
    run.note("The GPU's kernels run in the emulator, which checks them.");
}

}  // namespace

Program::Program(std::string name, std::string summary, Precision best)
    : name_(std::move(name)), summary_(std::move(summary)), best_(best) {}

Flags& Program::lesson(std::function<void(Lesson&)> body) {
  return benchmark("", "", std::move(body));
}

Flags& Program::experiment(std::string name, std::string help, std::function<void(Lesson&)> body) {
  bodies_.push_back({std::move(body), nullptr});
  return usages_.emplace_back(Usage{std::move(name), std::move(help), {}, {"--gpu"}}).flags;
}

Flags& Program::benchmark(std::string name, std::string help, std::function<void(Lesson&)> body) {
  bodies_.push_back({std::move(body), nullptr, Uses::kernels_and_pictures, true});
  return usages_.emplace_back(Usage{std::move(name), std::move(help), {}}).flags;
}

Flags& Program::command(std::string name, std::string help, std::function<void(Run&)> body,
                        Uses uses) {
  std::vector<std::string> without = {"--lines", "--gpu"};
  if (uses != Uses::kernels_and_pictures) without.push_back("--figures");
  if (uses == Uses::host_alone) {
    without.insert(without.end(), {"--kernels", "--precision", "--nondeterministic", "--max-sm"});
  }
  bodies_.push_back({nullptr, std::move(body), uses});
  return usages_.emplace_back(Usage{std::move(name), std::move(help), {}, without}).flags;
}

Lesson* Program::start(int argc, char** argv) {
  argv_ = argv;
  DeviceFlags device;
  OutputSettings output;
  bool counts_by_line = false;
  std::string gpu = "h100";
  Flags shared;
  device.add_everyday(shared);
  shared.add("--gpu", gpu, "Predict for t4, rtx3060, rtx4090, a100, h100, h200, a file, or none")
      .add("--report", output.report, "Write this run's pictures to an HTML file")
      .add("--json", output.json, "Print one JSON object; the text goes to stderr");
  device.add_advanced(shared.advanced());
  shared.add("--figures", output.figures, "Write the pictures to a folder, as SVG files")
      .add("--lines", counts_by_line, "Give the emulator's counts for each line of a kernel");

  const auto [chosen, given] = parse_command_line(argc, argv, name_, summary_, usages_, shared);
  if (chosen < 0) return nullptr;
  const Body& body = bodies_[chosen];
  const std::string& command = command_ = usages_[chosen].name;
  const std::string title = command.empty() ? name_ : concat(name_, " ", command);
  if (after_parsing) after_parsing(command, given, device, output);
  if (body.uses == Uses::host_alone) {
    if (device.device != "auto" && device.device != "cpu") {
      throw InputError("--device ", device.device, " has no effect on ", command,
                       ", which runs no kernels: leave it out");
    }
    device.device = "cpu";
  }
  if (const char* predicted = gpu_to_predict()) {
    const PredictedGpu model = emulation::predict_for(predicted);
    send_gpu(model.name, model.calibrated);
    device.device = "auto";
    output = {};
    output.silent = true;
  }
  const DeviceChoice choice = choose_device(device, best_, command, !body.command, argv);

  const std::vector<std::string> for_tuned_gpu = {"--nondeterministic", "--max-sm"};
  if (body.command) {
    Run run(title, output, choice.settings);
    run.set_given(given);
    if (device.device == "cpu") run.refuse(for_tuned_gpu, "with --device cpu");
    if (device.kernels == "plain") run.refuse(for_tuned_gpu, "with --kernels plain");
    introduce(run, title, choice, false);
    body.command(run);
    run.finish();
    status_ = run.failed() || emulation::findings() > 0 ? 1 : 0;
    return nullptr;
  }
  lesson_ =
      std::make_unique<Lesson>(title, output, choice.settings, choice.gpu ? &*choice.gpu : nullptr);
  Lesson& lesson = *lesson_;
  lesson.counts_by_line = counts_by_line;
  lesson.set_given(given);
  if (device.device == "cpu") lesson.refuse(for_tuned_gpu, "with --device cpu");
  if (device.device == "cpu") lesson.refuse({"--gpu"}, "with --device cpu");
  if (!lesson.emulated() && !lesson.predicting()) {
    lesson.refuse({"--lines"}, "without --device emulated");
  }
  if (body.times_the_gpu && device.device != "cpu" && gpu != "none" && !lesson.predicting()) {
    const Words sibling = predicting_sibling(device, command, argv);
    if (sibling.empty()) lesson.refuse({"--gpu"}, "until ./course build has built the emulator");
    lesson.set_forecast({sibling, gpu});
    if (lesson.given("--gpu")) lesson.forecast();  // so that a wrong name is refused at once
  }
  introduce(lesson, title, choice, lesson.emulated());
  if (!body.lesson) return &lesson;
  body.lesson(lesson);
  return nullptr;
}

int Program::finish() {
  if (!lesson_) return leave(status_);
  lesson_->finish();
  if (lesson_->failed()) return leave(1);
  if (lesson_->predicting()) return leave(0);

  // What an experiment counts and draws depends on the device, and is known only now.
  if (!command_.empty() && !lesson_->counted()) {
    lesson_->refuse({"--lines"}, concat("on ", command_, ", which counts nothing"));
  }
  if (!command_.empty() && !lesson_->has_pictures()) {
    lesson_->refuse({"--figures"}, concat("on ", command_, ", which draws nothing"));
  }
  return leave(0);
}

int Program::fail(const std::exception& error) {
  lesson_.reset();
  const std::string message = on_error ? on_error(error.what()) : error.what();
  if (!message.empty()) std::fprintf(stderr, "%s: %s\n", name_.c_str(), printable(message).c_str());
  return leave(dynamic_cast<const InputError*>(&error) ? 2 : 1);
}

int Program::leave(int status) {
  lesson_.reset();
  if (on_exit) on_exit(status);
  return status;
}

int Program::run(int argc, char** argv) {
  try {
    start(argc, argv);
    return finish();
  } catch (const std::exception& error) {
    return fail(error);
  }
}

}  // namespace pop
