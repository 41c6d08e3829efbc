#include <algorithm>
#include <cmath>

#include "04_attention/lesson/parts.hpp"
#include "04_attention/sinusoidal.hpp"
#include "common/support/pictures/losses.hpp"

namespace pop::attending {

void draw_scores(Lesson& lesson, const std::vector<Score>& scores) {
  std::vector<Series> recall, losses;
  for (const Score& score : scores) {
    Series right{score.name, {}, {}}, loss{score.name, {}, {}};
    for (size_t a = 0; a < score.recall.size(); ++a) {
      right.x.push_back(RecallTask::distance(static_cast<int>(a)));
      right.y.push_back(100 * score.recall[a]);
    }
    const size_t span = std::max<size_t>(1, score.losses.size() / 100);  // steps to a point
    for (size_t end = span; end <= score.losses.size(); end += span) {
      loss.x.push_back(end);
      loss.y.push_back(mean_of(score.losses, end - span, end));
    }
    recall.push_back(right);
    losses.push_back(loss);
  }
  const auto guessing = [](const Series& beside, double level) {
    return Series{"guessing", {beside.x.front(), beside.x.back()}, {level, level}, Line::dashed};
  };
  recall.push_back(guessing(recall[0], 100.0 / RecallTask::alphabet));
  losses.push_back(guessing(losses[0], std::log(RecallTask::alphabet)));

  lesson.show(
      {"recall", "Recall against distance",
       "For attention every token is one step away. The LSTM has to carry a letter through "
       "all the steps in between.",
       plot({"distance from the question to its letter (tokens)"}, {"right answers (%)"}, recall)});
  lesson.show({"loss", "Learning to recall", "Both models see the same batches.",
               plot({"step"}, {"loss (nats per answer)"}, losses)});
}

void draw_maps(Lesson& lesson, const AttentionModel& model, const AttentionConfig& config) {
  const int length = static_cast<int>(config.context);
  for (int layer = 0; layer < config.layers; ++layer) {
    const Buffer maps = model.maps(layer);
    std::vector<Panel> panels;
    for (int head = 0; head < config.heads; ++head) {
      panels.push_back({concat("head ", head), length, length, download(maps[0][head])});
    }
    lesson.show({layer == 0 ? "maps" : concat("maps-", layer),
                 concat("Attention maps of layer ", layer),
                 "A row shows where one query looks. The future, above the diagonal, is hidden. "
                 "The lower half holds the questions: each should look at its own letter.",
                 heat_maps({"key (position)"}, {"query (position)"}, "probability", panels)});
  }
}

void draw_sinusoidal_positions(Lesson& lesson) {
  constexpr int positions = 48, width = 48;
  const Buffer table(lesson.reference(), "positions", {positions, width});
  sinusoidal_positions(lesson.reference(), table);
  lesson.show({"positions", "Sinusoidal positions",
               "A row is the vector of one position. Each pair of columns turns more slowly than "
               "the pair before it, like the hands of a clock.",
               heat_maps({"column"}, {"position"}, "value",
                         {{"the table", positions, width, download(table)}})});
}

}  // namespace pop::attending
