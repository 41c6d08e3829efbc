// Where an LSTM's time goes, operation by operation.
#include <algorithm>
#include <cmath>

#include "02_lstm_cell/layer/lstm_layer.hpp"
#include "02_lstm_cell/lesson/parts.hpp"

namespace pop::lstm_cell {
namespace {

// The operations that the layer calls, with forward and backward calls of one added up.
std::vector<Profile::Entry> profile_one_pass(Context& context, const LstmValues& values) {
  LstmLayer layer(context, values);
  layer.forward();  // a first pass allocates, and loads code
  layer.backward();
  Profile profile(context);
  layer.forward();
  layer.backward();

  std::vector<Profile::Entry> operations;
  for (const Profile::Entry& entry : profile.entries()) {
    if (entry.depth != 1) continue;
    const std::string name = entry.name.substr(entry.name.find('/') + 1);
    auto same = std::find_if(operations.begin(), operations.end(),
                             [&](const auto& other) { return other.name == name; });
    if (same == operations.end()) same = operations.insert(same, {name});
    same->calls += entry.calls;
    same->milliseconds += entry.milliseconds;
  }
  std::sort(operations.begin(), operations.end(),
            [](const auto& a, const auto& b) { return a.milliseconds > b.milliseconds; });
  return operations;
}

}  // namespace

void show_profile(Lesson& lesson, const std::vector<Path>& paths, const LstmShape& shape) {
  const LstmValues values = random_lstm_values(shape, lesson.context().seed());
  int index = 0;
  for (const Path path : paths) {
    Context* context = lesson.on(path);
    if (!context || context->emulated()) continue;
    const std::vector<Profile::Entry> operations = profile_one_pass(*context, values);
    double total = 0;
    for (const Profile::Entry& operation : operations) total += operation.milliseconds;

    const std::string root = concat("profiles/", index++, "/");
    lesson.record(root + "hardware", context->describe());
    std::vector<std::vector<std::string>> rows = {{"", "calls", "ms", "share", ""}};
    for (const auto& [name, depth, calls, milliseconds] : operations) {
      const double share = milliseconds / total;
      rows.push_back({name, concat(calls), significant(milliseconds), fixed(100 * share, 0) + "%",
                      std::string(std::lround(30 * share), '#')});
      lesson.record(concat(root, name, "/calls"), calls);
      lesson.record(concat(root, name, "/ms"), milliseconds);
      lesson.record(concat(root, name, "/share"), share);
    }
    lesson.heading("Where the time goes: " + context->describe());
    lesson.table(rows);
  }
}

}  // namespace pop::lstm_cell
