#include "common/support/cli/output.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <random>

#include "common/support/cli/printable.hpp"
#include "common/support/cli/table.hpp"
#include "common/support/pictures/report.hpp"

namespace pop {

struct Output::State {
  std::string title;
  OutputSettings settings;
  std::FILE* text = stdout;
  bool colour = false, progress_shown = false;
  nlohmann::json json = nlohmann::json::object();
  std::string transcript;
  std::vector<Figure> figures;
  Paths inputs;

  // styled() writes a colour's code between two of these. No text from outside can guess it, so
  // ours are the only escapes that reach the terminal.
  const std::string mark = concat('\033', std::random_device()(), '\033');

  nlohmann::json& at(const std::string& path) {
    return json[nlohmann::json::json_pointer("/" + path)];
  }

  void erase_progress() {
    if (progress_shown) std::fputs("\r\033[K", stderr);
    progress_shown = false;
  }

  void print(std::FILE* stream, const std::string& words) {
    if (settings.silent) return;
    std::string shown;
    bool is_code = false;
    for (size_t first = 0, end; first < words.size(); first = end + mark.size()) {
      end = std::min(words.find(mark, first), words.size());
      const std::string part = printable(std::string_view(words).substr(first, end - first));
      shown += is_code ? concat("\033[", part, 'm') : part;
      if (!is_code && !settings.report.empty()) transcript += part;
      is_code = !is_code;
    }
    erase_progress();
    std::fwrite(shown.data(), 1, shown.size(), stream);
    std::fflush(stream);
  }
};

Output::Output(std::string title, OutputSettings settings) : state_(std::make_unique<State>()) {
  if (!settings.report.empty()) expect_room_for_report(settings.report, {});
  if (!settings.figures.empty()) const NewFolder trial(settings.figures);
  if (settings.json) state_->text = stderr;
  const char* no_colour = std::getenv("NO_COLOR");
  state_->colour =
      isatty(fileno(state_->text)) && isatty(STDERR_FILENO) && !(no_colour && no_colour[0] != '\0');
  state_->title = std::move(title);
  state_->settings = std::move(settings);
}

Output::~Output() { state_->erase_progress(); }

void Output::reads(const std::string& path) {
  state_->inputs.push_back(path);
  if (!state_->settings.report.empty()) expect_no_input(state_->settings.report, {path});
}

const Paths& Output::inputs() const { return state_->inputs; }

void Output::clear_screen() {
  std::fputs(isatty(fileno(state_->text)) ? "\033[H\033[2J" : "\n", state_->text);
}

void Output::write(const std::string& text) { state_->print(state_->text, text); }
void Output::write_note(const std::string& text) { state_->print(stderr, text); }
void Output::heading(const std::string& text) { say('\n', styled(Style::bold, text)); }

void Output::progress(const std::string& text) {
  if (state_->settings.silent || !isatty(STDERR_FILENO)) return;
  const std::string line = printable(text, "");
  std::fprintf(stderr, "\r\033[?7l%s\033[K\033[?7h", line.c_str());  // cut off, never wrapped
  state_->progress_shown = true;
}

std::string Output::styled(Style style, const std::string& text) const {
  const char* codes[] = {"1", "2", "32", "1;31"};
  const std::string& mark = state_->mark;
  return state_->colour ? concat(mark, codes[static_cast<int>(style)], mark, text, mark, '0', mark)
                        : text;
}

void Output::table(const std::vector<std::vector<std::string>>& rows) {
  const std::vector<std::string> lines = lay_out_table(rows);
  for (size_t i = 0; i < lines.size(); ++i) say(i == 0 ? styled(Style::dim, lines[i]) : lines[i]);
}

void Output::record(const std::string& path, const std::string& text) { state_->at(path) = text; }
void Output::record(const std::string& path, const std::vector<int>& numbers) {
  state_->at(path) = numbers;
}
void Output::record(const std::string& path, const std::vector<double>& numbers) {
  state_->at(path) = numbers;
}
void Output::record_empty_list(const std::string& path) {
  state_->at(path) = nlohmann::json::array();
}
void Output::record_number(const std::string& path, bool number) { state_->at(path) = number; }
void Output::record_number(const std::string& path, int64_t number) { state_->at(path) = number; }
void Output::record_number(const std::string& path, double number) { state_->at(path) = number; }

bool Output::wants_pictures() const {
  return !state_->settings.report.empty() || !state_->settings.figures.empty();
}

bool Output::has_pictures() const { return !state_->figures.empty(); }

void Output::show(Figure figure) {
  for (const Figure& shown : state_->figures) {
    if (shown.id == figure.id) return;
  }
  if (wants_pictures()) state_->figures.push_back(std::move(figure));
}

void Output::finish() {
  const OutputSettings& settings = state_->settings;
  state_->erase_progress();
  if (settings.json) {
    const auto dump = [&](bool ascii) {
      return state_->json.dump(2, ' ', ascii, nlohmann::json::error_handler_t::replace);
    };
    const std::string object = dump(false);  // JSON lets a few controls stand as they are
    std::puts((printable(object) == object ? object : dump(true)).c_str());
  }
  if (!settings.figures.empty() && has_pictures()) {
    write_figures(settings.figures, state_->figures, state_->inputs);
  }
  if (!settings.report.empty()) {
    expect_room_for_report(settings.report, state_->inputs);  // the run may have put a file there
    write_report(settings.report, state_->title, state_->figures, state_->transcript);
    note("Wrote ", settings.report);
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout)) {
    throw std::runtime_error("could not write all of the output. Is the disk full?");
  }
}

}  // namespace pop
