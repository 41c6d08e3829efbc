// What a trained LSTM answers, and how its gates get there.
#include <cmath>

#include "02_lstm_cell/gates.hpp"
#include "02_lstm_cell/lesson/capitals.hpp"
#include "02_lstm_cell/lesson/parts.hpp"

namespace pop::lstm_cell {
namespace {

std::string text_to_read(const Context& context, const Options& options, int length) {
  expect_readable(options.text);
  if (!options.text.empty()) return options.text;
  return random_text(Random(context.seed()).stream("shown"), length, 0.1f);
}

// The share of new texts in which the layer still names a capital `distance` letters later.
double recall(Context& context, const Weights& weights, int distance) {
  constexpr int count = 200;
  const Random random = Random(context.seed()).stream("test").stream(distance);
  std::vector<std::string> texts;
  for (int i = 0; i < count; ++i) texts.push_back(random_text(random.stream(i), distance + 1, 0));
  const std::vector<std::string> said = answers(read_texts(context, weights, texts));
  int right = 0;
  for (int i = 0; i < count; ++i) right += said[i].back() == texts[i][0];
  return static_cast<double>(right) / count;
}

// Everything inside a layer while it read one text. Each is [width, steps].
struct Insides {
  Panel i, f, g, o, cell, hidden;
};

Insides look_inside(Context& context, const Weights& weights, const std::string& text) {
  const LstmLayer layer = read_texts(context, weights, {text});
  const LstmTrace trace = lstm_trace(layer.saved, layer.shape, context.type());
  const int steps = static_cast<int>(text.size());
  const auto panel = [&](const char* title, Tensor values, float (*squash)(float) = nullptr) {
    Panel made{title, width, steps, download(values.transposed(0, 2))};
    for (float& value : made.values) value = squash ? squash(value) : value;
    return made;
  };
  const auto sums = [&](int gate) { return trace.sums.slice(2, gate * width, width); };
  return {panel("input gate", sums(0), sigmoid),
          panel("forget gate", sums(1), sigmoid),
          panel("candidate", sums(2), tanhf),
          panel("output gate", sums(3), sigmoid),
          panel("cell", trace.cell.slice(0, 1, steps)),
          panel("hidden state", trace.hidden.slice(0, 1, steps))};
}

void draw(Lesson& lesson, const Training& training, const std::string& text) {
  const Insides before = look_inside(lesson.context(), training.before, text);
  const Insides after = look_inside(lesson.context(), training.after, text);
  Axis time{"letter read"};
  for (const char letter : text) time.names.emplace_back(1, letter);
  Axis units{"unit (A to H give the answer)"};
  for (int unit = 0; unit < width; ++unit) {
    units.names.push_back(unit < letters ? std::string(1, 'A' + unit) : concat(unit));
  }

  const auto pair = [&](const char* id, Panel Insides::*part, const char* caption) {
    Panel left = before.*part, right = after.*part;
    const std::string name = left.title;
    left.title = "before training";
    right.title = "after training";
    lesson.show(
        {id, "The " + name + " over time", caption, heat_maps(time, units, name, {left, right})});
  };
  pair("hidden", &Insides::hidden, "A capital lights its unit, which stays lit until the next.");
  pair("input-gate", &Insides::i, "How much of the new letter gets into each cell.");
  pair("forget-gate", &Insides::f, "How much of each cell is kept. Look below the capitals.");
  pair("output-gate", &Insides::o, "How much of each cell is shown.");

  Series curve{"training loss", {}, training.losses};
  for (size_t step = 1; step <= training.losses.size(); ++step) curve.x.push_back(step);
  lesson.show({"loss", "Learning to remember", "Every step is measured on new texts.",
               plot({"training step"}, {"half the squared error per letter", true}, {curve})});
}

}  // namespace

void learn_to_remember(Lesson& lesson, const Options& options) {
  Context& context = lesson.context();
  const std::string text = text_to_read(context, options, 64);
  lesson.heading(concat("An LSTM of ", width, " units learns to name the last capital"));
  const Training training = train(context, options.config);

  const std::string before = answers(read_texts(context, training.before, {text}))[0];
  const std::string after = answers(read_texts(context, training.after, {text}))[0];
  lesson.table({{"it reads", text},
                {"untrained, it says", before},
                {concat("after ", with_commas(options.config.steps), " steps"), after}});
  lesson.record("memory/text", text);
  lesson.record("memory/before", before);
  lesson.record("memory/after", after);

  std::string line;
  int index = 0;
  for (const int distance : {1, 10, 30, 100, 300}) {
    const double share = recall(context, training.after, distance);
    line += concat(index > 0 ? ", " : "", distance, ": ", fixed(100 * share, 0), "%");
    lesson.record(concat("memory/recall/", index, "/distance"), distance);
    lesson.record(concat("memory/recall/", index++, "/right"), share);
  }
  lesson.say("  Right, by letters since the capital   ", line);
  lesson.say("  It was trained on texts of ", training_length,
             " letters. A guess is right 1 time in ", letters, ".");
  if (lesson.wants_pictures()) draw(lesson, training, text.substr(0, 24));
}

void show_steps(Lesson& lesson, const Options& options) {
  Context& context = lesson.kernels_only() ? *lesson.on(Path::cpu_fast) : lesson.context();
  const std::string text = options.text.empty() ? "CadbcAcgCe" : options.text;
  expect_readable(text);
  const int unit = options.unit.value_or(text[0] - 'A');
  const Weights weights = train(context, options.config).after;
  const Insides inside = look_inside(lesson.context(), weights, text);
  const std::string said = answers(read_texts(lesson.context(), weights, {text}))[0];

  lesson.heading(concat("Unit ", unit, " after ", with_commas(options.config.steps),
                        " steps of training",
                        unit < letters ? concat(": it stands for ", char('A' + unit)) : ""));
  std::vector<std::vector<std::string>> rows = {
      {"reads", "input i", "forget f", "candidate g", "output o", "cell c", "hidden h", "answer"}};
  const char* keys[] = {"input", "forget", "candidate", "output", "cell", "hidden"};
  const Panel* parts[] = {&inside.i, &inside.f, &inside.g, &inside.o, &inside.cell, &inside.hidden};
  for (size_t t = 0; t < text.size(); ++t) {
    std::vector<std::string>& row = rows.emplace_back(1, text.substr(t, 1));
    for (int part = 0; part < 6; ++part) {
      const float value = parts[part]->values[unit * text.size() + t];
      row.push_back(fixed(value, 2));
      lesson.record(concat("letters/", t, "/", keys[part]), value);
    }
    row.push_back(said.substr(t, 1));
  }
  lesson.table(rows);
  lesson.say("  In each row, c = f * (the c above) + i * g, and h = o * tanh(c).");
}

}  // namespace pop::lstm_cell
