#include "common/cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "common/error.hpp"

namespace pop {
namespace {

void declare(CLI::App& app, const Flags& flags, bool advanced, CommandLine& line) {
  for (const Flag& flag : flags.list()) {
    if (flag.advanced != advanced) continue;
    const auto set = [&flag, &line](const CLI::results_t& texts) {
      line.given.push_back(flag.name);
      for (const std::string& text : texts) flag.set(text);
      return true;
    };
    const std::string help = flag.help + (flag.fallback.empty() ? "" : " [" + flag.fallback + "]");
    CLI::Option* option = app.add_option(flag.name, set, help)->type_name(flag.value);
    option->group(advanced ? "More options" : "Options");
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    if (flag.value.empty()) option->expected(0)->disable_flag_override();
    if (flag.repeats && !flag.one_by_one) option->expected(1, -1)->allow_extra_args();
    if (flag.repeats) option->take_all();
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
      declare(*apps.back(), command.flags, advanced, line);
      declare(*apps.back(), shared, advanced, line);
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
  return line;
}

}  // namespace pop
