// The exercise runner. ./course builds it and hands over to it.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "common/error.hpp"
#include "common/support/cli/command_line.hpp"
#include "common/support/cli/printable.hpp"
#include "tools/course/commands/commands.hpp"
#include "tools/course/parallel.hpp"
#include "tools/course/places.hpp"
#include "tools/course/progress.hpp"
#include "tools/course/upgrade.hpp"
#include "tools/emulator/predict/gpu_spec.hpp"

namespace pop::course {
namespace {

struct Options {
  std::string id, gpu;
  std::vector<std::string> names;          // of stages or exercises
  std::string stages, ids, kinds, tracks;  // with commas between them
  std::optional<uint64_t> seed;
  bool solution = false, nvcc = false, on_gpu = false, seal = false;
  Grading grading;
  Export exported;
  OutputSettings output;
};

std::deque<Usage> usages(Options& options) {
  std::deque<Usage> all;
  const auto command = [&](const char* name, const char* help) -> Flags& {
    return all.emplace_back(Usage{name, help, {}}).flags;
  };
  const auto about_one = [&](const char* name, const char* help) -> Flags& {
    return command(name, help)
        .add("ID", options.id, "The exercise, or a track to take its next [path]");
  };
  const auto add_seed = [&](Flags& flags) -> Flags& {
    return flags.add("--seed", options.seed, "Decides the sizes and inputs [a fresh one]", 0, 9e15);
  };
  const auto add_jobs = [&](Flags& flags) -> Flags& {
    return flags.add("--jobs", options.grading.jobs, "Checks at a time", 1, 1024);
  };
  const auto add_choice = [&](Flags& flags) -> Flags& {
    return flags.add("--stage", options.stages, "Only these stages: 01,02")
        .add("--id", options.ids, "Only these exercises")
        .add("--kind", options.kinds, "Only these kinds: write,extend,debug,tune [all but write]")
        .add("--track", options.tracks, "Only these tracks: path,ladder,matmul,flash [path]");
  };

  command("list", "Show the exercises and your progress")
      .add("STAGE", options.names, "Only these stages or tracks");
  add_seed(about_one("check", "Check an exercise"))
      .add("--solution", options.solution, "Check the course's answer in place of yours")
      .add("--gpu", options.gpu,
           "Also predict the times for this GPU: a name, such as t4, or a file");
  about_one("watch", "Check whenever you save, and move on when it passes");
  about_one("hint", "Show one more hint");
  about_one("solution", "Show the answer");
  command("reset", "Restore a starter, and keep a copy of your version")
      .add("ID", options.id, "The exercise");

  Flags& grade = command("grade", "Check students' files, each compiled and run in confinement");
  grade.add("DIR", options.grading.folders, "A folder for each student");
  add_jobs(add_seed(add_choice(grade)))
      .add("--out", options.grading.out, "A new folder for the results")
      .add("--time-limit", options.grading.seconds, "Seconds to compile, and to run", 1, 3600)
      .add("--unconfined", options.grading.unconfined, "Compile and run them with all your rights")
      .add("--unprivileged", options.grading.unprivileged,
           "As root: run them as users without rights, which also works without Landlock");
  Flags& copy = command("export", "Write a copy of the course without solutions, or an autograder");
  copy.add("DIR", options.exported.folder, "A new folder")
      .choose("--for", options.exported.service, "Write an autograder for this service",
              {"gradescope", "prairielearn"});
  add_choice(copy).add("--image", options.exported.image, "PrairieLearn's image on Docker Hub");
  add_jobs(add_seed(command("prove", "For authors: test the starters, solutions and checks")))
      .add("STAGE", options.names, "Only these stages, tracks or exercises")
      .add("--nvcc", options.nvcc, "Only compile them, with nvcc")
      .add("--on-gpu", options.on_gpu, "Only run the solutions on the GPU, and time them")
      .add("--seal", options.seal, "Only predict the times that budgets go by, and store them");
  return all;
}

Exercises of_kinds(Exercises exercises, const std::vector<std::string>& kinds) {
  for (const std::string& kind : kinds) {
    if (kind == "write" || kind == "extend" || kind == "debug" || kind == "tune") continue;
    throw InputError("there is no kind '", kind, "'; they are write, extend, debug and tune");
  }
  const auto unwanted = [&](const Exercise& exercise) {
    return !kinds.empty() && std::count(kinds.begin(), kinds.end(), exercise.kind) == 0;
  };
  exercises.erase(std::remove_if(exercises.begin(), exercises.end(), unwanted), exercises.end());
  return exercises;
}

// An optional exercise counts only if it is named, or its track is.
Exercises of_tracks(const Exercises& all, const Exercises& exercises, const Options& options) {
  Words wanted = split(options.tracks, ',');
  for (const std::string& track : wanted) {
    if (!is_track(all, track)) throw InputError("there is no track '", track, "': see --help");
  }
  if (wanted.empty()) wanted.push_back("path");
  for (const std::string& id : split(options.ids, ',')) {
    const Exercises meant = selected(all, {id});
    wanted.push_back(meant.size() == 1 ? meant[0].id : id);
  }
  Exercises some;
  for (const Exercise& exercise : exercises) {
    const auto names_it = [&](const auto& name) {
      return name == exercise.track || name == exercise.id;
    };
    if (std::any_of(wanted.begin(), wanted.end(), names_it)) some.push_back(exercise);
  }
  return some;
}

// The answers to `write` exercises ship with the course, so those count only if they are named.
Exercises without_write(Output& out, const Exercises& all, const Exercises& exercises,
                        const std::string& ids) {
  std::set<std::string> named;
  for (const std::string& id : split(ids, ',')) {
    const Exercises meant = selected(all, {id});  // a whole stage, if that is what it names
    if (meant.size() == 1) named.insert(meant[0].id);
  }
  Exercises some;
  for (const Exercise& exercise : exercises) {
    if (exercise.kind != "write" || named.count(exercise.id) > 0) some.push_back(exercise);
  }
  if (some.size() < exercises.size()) {
    out.note("Leaving out ", exercises.size() - some.size(),
             " exercises of the kind write, whose answers ship with the course: see --kind.");
  }
  return some;
}

Exercises to_grade(Output& out, const Exercises& all, const Exercises& some,
                   const Options& options) {
  const Exercises graded = of_tracks(all, some, options);
  return options.kinds.empty() ? without_write(out, all, graded, options.ids) : graded;
}

void run_export(Output& out, const Exercises& all, const Exercises& some, const Options& options) {
  const Export& wanted = options.exported;
  if (wanted.service != "prairielearn" && wanted.image != Export().image) {
    throw InputError("--image has no effect without --for prairielearn: leave it out");
  }
  if (!wanted.service.empty()) {
    return export_course(out, all, to_grade(out, all, some, options), wanted);
  }
  if (!options.names.empty() || !options.kinds.empty() || !options.tracks.empty()) {
    throw InputError("a student copy has all exercises: a choice of them needs --for");
  }
  export_course(out, all, {}, wanted);
}

// Empty if the name is that of one exercise. A project's file stands for the project.
std::string track_meant_by(const Exercises& all, const std::string& name) {
  if (name.empty()) return "path";
  if (is_track(all, name)) return name;
  const Exercise& exercise = exercise_named(all, name);
  return exercise.is_step() && ends_with(name, exercise.name) ? exercise.track : "";
}

// The answer's program runs in another folder, so a file goes by its whole path.
std::string gpu_named(const std::string& name) {
  if (name.empty()) return "";
  pop_emulator::find_gpu(name);  // says what there is, if not that
  return std::filesystem::is_regular_file(name) ? std::filesystem::absolute(name).string() : name;
}

int run_prove(Output& out, const Exercises& exercises, const Options& options) {
  const uint64_t seed = options.seed.value_or(fresh_seed());
  const int jobs = options.grading.jobs;
  if (options.nvcc + options.on_gpu + options.seal > 1) {
    throw InputError("give only one of --nvcc, --on-gpu and --seal");
  }
  if (options.nvcc) return prove_with_nvcc(out, exercises, jobs);
  if (options.on_gpu) return prove_on_gpu(out, exercises, seed, jobs);
  return options.seal ? seal_times(out, exercises, jobs) : prove(out, exercises, seed, jobs);
}

bool run_on_one(const std::string& command, Output& out, const Exercises& all,
                const Options& options) {
  const std::string track = track_meant_by(all, options.id);
  if (command == "reset" && !track.empty()) {
    throw InputError("name the exercise to reset by its id, which ./course list shows");
  }
  const Exercise* exercise =
      track.empty() ? &exercise_named(all, options.id) : next_exercise(all, track);
  if (!exercise) {
    out.say("All ", selected(all, {track}).size(), " exercises of the track '", track,
            "' pass. To go to another, name it: see ./course list");
    out.record("passed", true);
    return true;
  }
  if (command == "watch") watch(out, all, *exercise);
  if (command == "hint") hint(out, *exercise);
  if (command == "solution") show_solution(out, *exercise);
  if (command == "reset") reset(out, *exercise);
  if (command != "check") return true;

  const bool passed = check(out, *exercise, options.seed.value_or(fresh_seed()), options.solution,
                            gpu_named(options.gpu));
  if (!passed) out.say("\nFor a hint: ./course hint ", exercise->id);
  if (!passed || options.solution) return passed;
  if (const Exercise* next = next_after_passing(all, *exercise)) {
    out.say("\nNext: ./course check ", next->id, "   (", next->file(), ')');
  } else {
    say_farewell(out, all, exercise->track);
  }
  return passed;
}

int run(int argc, char** argv) {
  if (std::getenv("POP_ALREADY_BUILT")) assume_built();
  const Exercises all = load_catalogue();
  if (argc >= 3 && argv[1] == std::string("mine")) {  // the rest are the stage's own arguments
    run_mine(all, stage_named(argv[2]), {argv + 3, argv + argc});
  }

  Options options;
  options.grading.jobs = cores();
  Flags shared;
  shared.add("--json", options.output.json, "Print one JSON object; the text goes to stderr");
  const std::deque<Usage> commands = usages(options);
  const int chosen =
      parse_command_line(argc, argv, "./course", "The exercises", commands, shared).command;
  if (chosen < 0) return 0;

  const std::string& command = commands[chosen].name;
  for (const std::string& name : split(options.stages, ','))
    options.names.push_back(stage_named(name));
  for (const std::string& name : split(options.ids, ',')) options.names.push_back(name);
  const Exercises some = of_kinds(selected(all, options.names), split(options.kinds, ','));
  Output out(command, options.output);
  out.record("device", "emulated");
  if (command == "list" || command == "check" || command == "watch") upgrade_files(out, all);
  int status = 0;
  if (command == "list") {
    list(out, some);
  } else if (command == "grade") {
    options.grading.seed = options.seed.value_or(fresh_seed());
    grade(out, to_grade(out, all, some, options), options.grading);
  } else if (command == "export") {
    run_export(out, all, some, options);
  } else if (command == "prove") {
    status = run_prove(out, some, options);
  } else {
    status = run_on_one(command, out, all, options) ? 0 : 1;
  }
  out.finish();
  return status;
}

}  // namespace
}  // namespace pop::course

int main(int argc, char** argv) try {
  return pop::course::run(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "course: %s\n", pop::printable(error.what()).c_str());
  return dynamic_cast<const pop::InputError*>(&error) ? 2 : 1;
}
