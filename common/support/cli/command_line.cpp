#include "common/support/cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "common/error.hpp"

namespace pop {
namespace {

bool among(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

void declare(CLI::App& app, const Flags& flags, const Usage& command, bool advanced,
             CommandLine& line) {
  for (const Flag& flag : flags.list()) {
    if (flag.advanced != advanced) continue;
    const auto set = [&flag, &line](const CLI::results_t& texts) {
      line.given.push_back(flag.name);
      const bool is_choice = flag.value.find('|') != std::string::npos;  // also known as "--a b"
      if (is_choice) line.given.push_back(concat(flag.name, ' ', texts.back()));
      if (flag.name == "--data" && !flag.repeats && texts.size() > 1) {  // `prepare` takes several
        throw InputError("--data is given twice, and takes one path here: name a folder of both");
      }
      for (const std::string& text : texts) flag.set(text);
      return true;
    };
    const std::string help = flag.help + (flag.fallback.empty() ? "" : " [" + flag.fallback + "]");
    CLI::Option* option = app.add_option(flag.name, set, help)->type_name(flag.value);
    option->group(among(command.without, flag.name) ? "" : advanced ? "More options" : "Options");
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    if (flag.value.empty()) option->expected(0)->disable_flag_override();
    if (flag.repeats && !flag.one_by_one) option->expected(1, -1)->allow_extra_args();
    if (flag.repeats || flag.name == "--data") option->take_all();
  }
}

}  // namespace

CommandLine parse_command_line(int argc, char** argv, const std::string& program,
                               const std::string& summary, const std::deque<Usage>& commands,
                               const Flags& shared) {
  CommandLine line;
  CLI::App root(summary, program);
  root.require_subcommand(0, 1);
  root.get_formatter()->column_width(34);
  std::vector<CLI::App*> apps;
  for (const Usage& command : commands) {
    apps.push_back(command.name.empty() ? &root : root.add_subcommand(command.name, command.help));
    for (const bool advanced : {false, true}) {
      declare(*apps.back(), command.flags, command, advanced, line);
      declare(*apps.back(), shared, command, advanced, line);
    }
  }

  try {
    root.parse(argc, argv);
  } catch (const CLI::Success& help) {
    root.exit(help);
    return line;
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what(), " (see --help)");
  }

  for (int i = 0; i < static_cast<int>(apps.size()); ++i) {
    if (apps[i] == &root ? root.get_subcommands().empty() : apps[i]->parsed()) line.command = i;
  }
  if (line.command < 0) throw InputError("name a command (see --help)");

  const Usage& chosen = commands[line.command];
  for (const std::string& flag : chosen.without) {
    if (!among(line.given, flag)) continue;
    throw InputError(flag, " has no effect on ", chosen.name, ": leave it out");
  }
  for (const Usage& lesson : commands) {
    if (!lesson.name.empty() || &lesson == &chosen) continue;
    for (const Flag& flag : lesson.flags.list()) {
      if (root.count(flag.name) == 0) continue;
      throw InputError(flag.name, " before ", chosen.name,
                       " is the lesson's flag, and has no effect: put it after");
    }
  }
  return line;
}

}  // namespace pop
