// All that a run tells: text for people, one JSON object for scripts, pictures for a report.
// Control characters in the text are spelled out, so it is safe to print what a user or a model
// wrote.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "common/support/files.hpp"
#include "common/support/pictures/plots.hpp"
#include "common/support/strings.hpp"

namespace pop {

struct OutputSettings {
  bool json = false;    // stdout gets the JSON object alone, and the text goes to stderr
  std::string report;   // an HTML file for the pictures
  std::string figures;  // a folder for the same pictures, one SVG file each
  bool silent = false;  // drops the text: of several processes, only one speaks
};

enum class Style { bold, dim, good, bad };

class Output {
 public:
  Output(std::string title, OutputSettings settings);
  ~Output();

  // Names a file or a folder that the run reads. Throws InputError if the report would replace it.
  void reads(const std::string& path);
  const Paths& inputs() const;

  template <class... Parts>
  void say(const Parts&... parts) {  // one line
    write(concat(parts..., '\n'));
  }
  template <class... Parts>
  void note(const Parts&... parts) {  // one line about the run, on stderr: a pipe gets results only
    write_note(concat(parts..., '\n'));
  }
  void write(const std::string& text);     // with no line end, and at once
  void heading(const std::string& text);   // after an empty line
  void progress(const std::string& text);  // on a terminal only; the next output replaces it
  void clear_screen();                     // or, where there is none, leaves an empty line
  std::string styled(Style style, const std::string& text) const;  // plain but on a terminal

  // The first row holds the titles. Columns of numbers are aligned to the right.
  void table(const std::vector<std::vector<std::string>>& rows);

  // Sets a value in the JSON object. A path leads into objects and arrays: "samples/0/text".
  void record(const std::string& path, const std::string& text);
  void record(const std::string& path, const char* text) { record(path, std::string(text)); }
  void record(const std::string& path, const std::vector<int>& numbers);
  void record(const std::string& path, const std::vector<double>& numbers);
  void record_empty_list(const std::string& path);
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  void record(const std::string& path, Number number) {
    using Wide = std::conditional_t<std::is_integral_v<Number>, int64_t, double>;
    record_number(path, std::conditional_t<std::is_same_v<Number, bool>, bool, Wide>(number));
  }

  bool wants_pictures() const;  // if not, the work of making them can be skipped
  void show(Figure figure);
  bool has_pictures() const;

  void finish();  // prints the JSON object and writes the pictures

 private:
  void write_note(const std::string& text);
  void record_number(const std::string& path, bool number);
  void record_number(const std::string& path, int64_t number);
  void record_number(const std::string& path, double number);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pop
