// Checks an exercise whenever its file is saved. It reads the file ten times a second, since the
// system's own notices miss edits on a Windows drive under WSL.
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include "common/error.hpp"
#include "tools/course/commands/commands.hpp"
#include "tools/course/interrupt.hpp"
#include "tools/course/progress.hpp"

namespace pop::course {
namespace {

// Delivers keys as they are pressed, without waiting for Enter.
class Keyboard {
 public:
  Keyboard() : terminal_(tcgetattr(STDIN_FILENO, &before_) == 0) {
    termios raw = before_;
    raw.c_lflag &= ~(ICANON | ECHO);
    raw.c_cc[VMIN] = 1;
    if (terminal_) tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  }
  Keyboard(const Keyboard&) = delete;
  Keyboard& operator=(const Keyboard&) = delete;
  ~Keyboard() {
    if (terminal_) tcsetattr(STDIN_FILENO, TCSANOW, &before_);
  }

  char key_within(int milliseconds) {  // 0 if none
    char key = 0;
    if (poll(&input_, 1, milliseconds) > 0 && read(STDIN_FILENO, &key, 1) <= 0) {
      input_.fd = -1;  // no more keys will come; files may still change
      if (terminal_) return 'q';
    }
    return key;
  }

 private:
  termios before_ = {};
  bool terminal_;
  pollfd input_ = {STDIN_FILENO, POLLIN, 0};
};

void show_keys(Output& out) {
  out.say('\n', out.styled(Style::dim,
                           "Save the file to check it again.   "
                           "h hint   l list   c check   n next   q quit"));
}

}  // namespace

void watch(Output& out, const Exercises& all, const Exercise& first) {
  const Interrupt interrupt;
  Keyboard keyboard;
  const Exercise* current = &first;
  std::optional<std::string> checked;
  bool due = true, moved_on = false;

  while (current && !interrupt.happened()) {
    if (due) {
      // The verdict that made us move on stays in sight.
      moved_on ? out.say("") : out.clear_screen();
      checked = read_answer(*current);
      moved_on = check(out, *current, fresh_seed(), false);
      due = moved_on;
      if (moved_on) {
        current = next_after_passing(all, *current);
        continue;
      }
      show_keys(out);
    }

    switch (keyboard.key_within(100)) {
      case 'h':
        out.say();
        hint(out, *current);
        show_keys(out);
        break;
      case 'l':
        list(out, selected(all, {first.track}));
        show_keys(out);
        break;
      case 'n':
        current = next_exercise(all, first.track, current);
        due = true;
        break;
      case 'c': due = true; break;
      case 'q': return;
      default:
        // While an editor saves, the file may be gone or empty for a moment.
        const auto now = read_answer(*current);
        due = now && !now->empty() && now != checked;
    }
  }
  if (!current) say_farewell(out, all, first.track);
}

}  // namespace pop::course
