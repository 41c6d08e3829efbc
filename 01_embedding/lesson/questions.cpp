#include "01_embedding/lesson/questions.hpp"

#include <algorithm>

#include "01_embedding/story.hpp"
#include "01_embedding/tokenizers/words.hpp"
#include "common/support/utf8.hpp"

namespace pop::embedding {
namespace {

// The best matches that are words, and not punctuation or the unknown token.
std::vector<Match> best_words(const WordMap& map, const Tokenizer& tokenizer,
                              const Question& question, size_t count) {
  const size_t all = tokenizer.vocabulary_size();
  std::vector<Match> words;
  for (const Match& match : question.size() == 1
                                ? map.neighbours(question[0], all)
                                : map.analogy(question[0], question[1], question[2], all)) {
    if (words.size() < count && is_word(tokenizer.token(match.id))) words.push_back(match);
  }
  return words;
}

// Each group of words is one colour.
struct Group {
  std::string name;
  std::vector<int> ids;
};

std::string picture(const WordMap& map, const Tokenizer& tokenizer,
                    const std::vector<Group>& groups) {
  std::vector<int> ids;
  for (const Group& group : groups) ids.insert(ids.end(), group.ids.begin(), group.ids.end());
  const WordMap::Sheet sheet = map.flatten(ids);
  std::vector<Series> series;
  size_t point = 0;
  for (const Group& group : groups) {
    if (group.ids.empty()) continue;
    Series& dots = series.emplace_back(Series{group.name, {}, {}, Line::dots});
    for (const int id : group.ids) {
      dots.x.push_back(sheet.x[point]);
      dots.y.push_back(sheet.y[point++]);
      dots.labels.push_back(tokenizer.token(id));
    }
  }
  return plot({"direction of the widest spread"}, {"direction of the second widest"}, series);
}

}  // namespace

Question parse_question(const std::string& text, const Tokenizer& tokenizer) {
  const std::string asked = concat("--ask \"", utf8::mended(text), "\": ");
  Question question;
  std::string marks;
  std::string_view rest = text;
  for (std::string_view token = take_word(rest); !token.empty(); token = take_word(rest)) {
    if (!is_word(token)) {
      marks += token;
    } else if (const int id = tokenizer.encode(token)[0]; id != tokenizer.unknown_id()) {
      question.push_back(id);
    } else {
      throw InputError(asked, "\"", token, "\" is not among the ", tokenizer.vocabulary_size(),
                       " words that were learned. Ask about a commoner one, or raise --vocab-size");
    }
  }
  if (question.size() == 3 && marks == "-+") return {question[1], question[0], question[2]};
  if ((question.size() == 1 || question.size() == 3) &&
      marks.find_first_not_of(":,?") == std::string::npos) {
    return question;
  }
  throw InputError(asked, "give one word, or three as in \"france : paris :: italy : ?\"");
}

void answer(Lesson& lesson, const WordMap& map, const Tokenizer& tokenizer,
            const std::vector<Question>& questions) {
  std::vector<std::vector<std::string>> rows{{"question", "nearest words, with their similarity"}};
  for (size_t q = 0; q < questions.size(); ++q) {
    const auto word = [&](int i) { return tokenizer.token(questions[q][i]); };
    const std::string asked = questions[q].size() == 1
                                  ? "near " + word(0)
                                  : concat(word(0), " : ", word(1), " :: ", word(2), " : ?");
    lesson.record(concat("answers/", q, "/question"), asked);
    std::string answers;
    int rank = 0;
    for (const Match& match : best_words(map, tokenizer, questions[q], 4)) {
      answers +=
          concat(rank > 0 ? ", " : "", tokenizer.token(match.id), ' ', fixed(match.similarity, 2));
      const std::string path = concat("answers/", q, "/matches/", rank++);
      lesson.record(path + "/word", tokenizer.token(match.id));
      lesson.record(path + "/similarity", match.similarity);
    }
    rows.push_back({asked, answers});
  }
  lesson.table(rows);
}

void score_story_analogies(Lesson& lesson, const WordMap& map, const Tokenizer& tokenizer,
                           bool must_pass) {
  int asked = 0, right = 0;
  for (const Relation& relation : story_relations()) {
    for (const auto& [a, b] : relation.pairs) {
      for (const auto& [c, d] : relation.pairs) {
        const std::vector<int> ids = tokenizer.encode(concat(a, ' ', b, ' ', c, ' ', d));
        if (a == c) continue;
        ++asked;
        right += ids[3] != tokenizer.unknown_id() &&
                 map.analogy(ids[0], ids[1], ids[2], 1)[0].id == ids[3];
      }
    }
  }
  lesson.record("analogies/asked", asked);
  lesson.record("analogies/right", right);
  const std::string result = concat(right, " of the story's ", asked, " analogies are right");
  if (!must_pass) return lesson.say("  ", result);
  lesson.check_error(result, 1 - static_cast<double>(right) / asked, 0.2);
}

void draw_story_map(Lesson& lesson, const WordMap& map, const Tokenizer& tokenizer) {
  std::vector<Group> groups{{"countries", {}}, {"capitals", {}}, {"animals", {}}, {"sounds", {}}};
  const std::vector<Relation> relations = story_relations();
  for (const int side : {0, 2}) {  // the first relation and the last
    for (const auto& [left, right] : relations[side].pairs) {
      groups[side].ids.push_back(tokenizer.encode(left)[0]);
      groups[side + 1].ids.push_back(tokenizer.encode(right)[0]);
    }
  }
  groups.push_back({"names", tokenizer.encode("Anna Mia Leo Sam Tom Nora Omar Yuki")});
  lesson.show({"map", "The map of words (synthetic stories)",
               "Nobody told the model what a country or an animal is.",
               picture(map, tokenizer, groups)});

  Panel panel{"", 0, 0, {}};
  Axis countries{"country"}, capitals{"capital"};
  for (const int country : groups[0].ids) {
    countries.names.push_back(tokenizer.token(country));
    capitals.names.push_back(tokenizer.token(groups[1].ids[panel.rows++]));
    for (const int capital : groups[1].ids)
      panel.values.push_back(map.similarity(country, capital));
  }
  panel.columns = panel.rows;
  lesson.show({"similarity", "Countries against capitals (synthetic stories)",
               "Each country is closest to its own capital, in directions that a flat map hides.",
               heat_maps(capitals, countries, "cosine similarity", {panel})});
}

void draw_map(Lesson& lesson, const WordMap& map, const Tokenizer& tokenizer,
              const std::vector<Question>& questions) {
  std::vector<Group> groups;
  std::vector<bool> drawn(tokenizer.vocabulary_size());
  for (const Question& question : questions) {
    if (groups.size() == 5) break;
    std::vector<int> ids = question;
    for (const Match& match : best_words(map, tokenizer, question, 7)) ids.push_back(match.id);
    Group& group = groups.emplace_back(Group{"around " + tokenizer.token(question.back()), {}});
    for (const int id : ids) {
      if (!drawn[id]) group.ids.push_back(id);
      drawn[id] = true;
    }
  }
  lesson.show({"map", "The map of words", "The words of each question, and its answers.",
               picture(map, tokenizer, groups)});
}

}  // namespace pop::embedding
