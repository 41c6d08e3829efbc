// ./course run STAGE --mine: the stage's program, linked again with the learner's code in front.
#include <algorithm>
#include <filesystem>

#include "common/error.hpp"
#include "tools/course/commands/commands.hpp"
#include "tools/course/parallel.hpp"
#include "tools/course/places.hpp"
#include "tools/course/progress.hpp"
#include "tools/course/projects.hpp"
#include "tools/course/upgrade.hpp"

namespace pop::course {
namespace {

std::string value_of(const Words& arguments, const std::string& flag) {
  std::string value;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i] == flag && i + 1 < arguments.size()) value = arguments[i + 1];
    if (arguments[i].rfind(flag + '=', 0) == 0) value = arguments[i].substr(flag.size() + 1);
  }
  return value;
}

// The command that runs a model. Empty for a lesson.
std::string command_in(const Words& arguments) {
  const Words commands = {"train", "eval", "sample", "chat"};
  const auto found =
      std::find_first_of(arguments.begin(), arguments.end(), commands.begin(), commands.end());
  return found == arguments.end() ? "" : *found;
}

// A lesson runs under the checker. Training does without, and is several times as fast.
Flavour flavour_for(const Words& arguments) {
  const std::string device = value_of(arguments, "--device");
  if (device == "cpu" || value_of(arguments, "--kernels") == "fast") {
    throw InputError(
        "--mine runs your plain GPU kernels: leave out --device cpu and --kernels fast");
  }
  if (device == "gpu" && !has_gpu()) throw InputError("no usable GPU: see ./course doctor");
  if (device != "emulated" && has_gpu()) return Flavour::native;
  return command_in(arguments).empty() ? Flavour::checked : Flavour::emulated;
}

// The exercises of the stages that this one's program is made of.
Exercises within_reach(const Exercises& all, const std::string& stage, Flavour flavour) {
  const Words libraries = stage_libraries(stage, flavour);
  Exercises some;
  std::copy_if(all.begin(), all.end(), std::back_inserter(some), [&](const Exercise& exercise) {
    const auto holds_it = [&](const std::string& library) {
      return library.find("libpop_" + exercise.stage) != std::string::npos;
    };
    return std::any_of(libraries.begin(), libraries.end(), holds_it);
  });
  return some;
}

Exercises those_that_pass(Output& out, const Exercises& exercises, bool after_projects) {
  const std::vector<Status> status = statuses(exercises);
  Exercises mine;
  int yours[2] = {}, all[2] = {};  // kernels, and host code
  for (size_t i = 0; i < exercises.size(); ++i) {
    ++all[exercises[i].on_host()];
    if (status[i] == Status::failing)
      out.note(exercises[i].id, " does not pass yet, so it is left out.");
    if (status[i] != Status::passed) continue;
    ++yours[exercises[i].on_host()];
    mine.push_back(exercises[i]);
  }
  out.note(yours[0], " of the ", all[0], after_projects ? " other" : "",
           " kernels that you can write for this stage are yours",
           all[1] ? concat(", and ", yours[1], " of the ", all[1], " pieces of host code.") : ".");
  return mine;
}

// A lesson holds the GPU to the CPU's results in fp32, which a project's step may not match. A chat
// multiplies one row at a time and attends to a cache, and the projects are made for neither.
Exercises your_projects(Output& out, const Exercises& exercises, Flavour flavour,
                        const std::string& command) {
  Exercises steps;
  std::copy_if(exercises.begin(), exercises.end(), std::back_inserter(steps),
               [](const Exercise& exercise) { return exercise.is_step(); });
  if (!command.empty() && command != "chat") return furthest_steps(out, steps, flavour);

  const auto is_begun = [](const Exercise& step) {
    return !is_starter(step, read_answer(step).value_or(step.starter));
  };
  if (std::any_of(steps.begin(), steps.end(), is_begun)) {
    out.note("Your projects run in train, eval and sample, and not in a ",
             command.empty() ? "lesson." : "chat.");
  }
  return {};
}

std::vector<Piece> your_pieces(Output& out, const Exercises& exercises, Flavour flavour,
                               const std::string& command) {
  const Exercises projects = your_projects(out, exercises, flavour, command);
  Exercises written;
  std::string displaced;
  for (const Exercise& exercise : exercises) {
    if (exercise.kind != "write") continue;
    if (is_displaced(exercise, projects)) {
      displaced += ' ' + exercise.id;
    } else {
      written.push_back(exercise);
    }
  }
  if (!displaced.empty()) out.note("Giving way to your projects:", displaced);

  std::vector<Piece> pieces = pieces_for(projects);
  std::string linked;
  for (const Exercise& exercise : those_that_pass(out, written, !projects.empty())) {
    linked += ' ' + exercise.id;
    pieces.push_back({exercise, read_answer(exercise).value()});
  }
  if (!linked.empty()) out.note("In place of the course's:", linked);
  return pieces;
}

// Each answer has a folder of its own, and is compiled again only if it or the stage has changed.
std::string link_with(const std::vector<Piece>& mine, const std::string& stage, Flavour flavour) {
  namespace fs = std::filesystem;
  const fs::path record = link_record(stage, flavour);
  const std::string folder = in_build("course/mine/" + record.stem().string());
  const std::string built = concat(fs::last_write_time(record).time_since_epoch().count());

  const auto compiled = in_parallel(mine.size(), cores(), [&](size_t i) -> Verdict {
    const auto& [exercise, source] = mine[i];
    const std::string own = concat(folder, '/', exercise.id);
    const std::string stamp = fingerprint(built + source);
    if (read_source(own + "/stamp") == stamp) return {"passed", ""};
    fs::remove_all(own);
    const Compiled step = compile(exercise, source, flavour, own, 0);
    if (!step.succeeded) return {"compile", step.messages};
    save(own + "/stamp", stamp);
    return {"passed", ""};
  });
  Words objects;
  for (size_t i = 0; i < mine.size(); ++i) {
    expect(compiled[i].passed(), mine[i].exercise.file(), " does not compile:\n", compiled[i].text);
    objects.push_back(concat(folder, '/', mine[i].exercise.id, "/answer.o"));
  }

  fs::create_directories(folder);
  std::string program = concat(folder, '/', record.stem().string());
  const Compiled linked = link_program(stage, flavour, objects, program);
  expect(linked.succeeded, "your files do not link together. Does each keep the starter's ",
         "functions, and its helpers in its unnamed namespace?\n", linked.messages);
  return program;
}

}  // namespace

void run_mine(const Exercises& all, const std::string& stage, Words arguments) {
  Output out("", {});
  const Flavour flavour = flavour_for(arguments);
  upgrade_files(out, all);
  build_program(stage, flavour);
  const std::vector<Piece> mine =
      your_pieces(out, within_reach(all, stage, flavour), flavour, command_in(arguments));
  if (flavour == Flavour::emulated && command_in(arguments) == "chat") {
    out.note("In the emulator, a model of SmolLM2's size takes several seconds for each token, ",
             "and longer for the first. --tokens 10 keeps an answer short.");
  }

  arguments.insert(arguments.begin(), link_with(mine, stage, flavour));
  arguments.insert(arguments.end(), {"--kernels", "plain", "--device",
                                     flavour == Flavour::native ? "gpu" : "emulated"});
  replace_process(arguments);
  throw std::runtime_error("cannot start " + arguments[0]);
}

}  // namespace pop::course
