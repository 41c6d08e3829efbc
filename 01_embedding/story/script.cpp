#include "01_embedding/story/script.hpp"

#include <algorithm>

#include "common/support/strings.hpp"

namespace pop {
namespace {

using Words = std::vector<std::string>;

// Who or what can play a role. The first row names the columns.
using Candidates = std::vector<const char*>;
const Candidates heroes{"name she She her", "Anna she She her", "Mia she She her", "Leo he He his",
                        "Sam he He his"};
const Candidates friends{"name", "Tom", "Nora", "Omar", "Yuki"};
const Candidates animals{"animal sound", "dog barked",   "cat purred", "duck quacked",
                         "owl hooted",   "frog croaked", "lion roared"};
const Candidates places{"country capital food", "France Paris cheese",  "Italy Rome pasta",
                        "Japan Tokyo rice",     "Spain Madrid oranges", "Egypt Cairo figs",
                        "Greece Athens olives", "Peru Lima potatoes",   "Norway Oslo salmon"};

struct Role {
  const char* name;
  const Candidates* candidates;  // no two roles get the same one
};
const Role roles[story_roles] = {{"hero", &heroes},
                                 {"friend", &friends},
                                 {"pet", &animals},
                                 {"home", &places},
                                 {"far", &places}};

// [region plot]
// A story takes one sentence from each group. "a|b" is a choice; "role:column" is filled in.
const std::vector<std::vector<const char*>> plot{
    {"Once upon a time , hero:name sold home:food in home:capital , the capital of home:country .",
     "Long ago in home:country , hero:name sold the best home:food in home:capital .",
     "Long ago , hero:name lived in home:capital and sold the best home:food in home:country ."},
    {"hero:She had a little|clever pet:animal that pet:sound all day|night .",
     "hero:She lived with a little|clever pet:animal that pet:sound all day|night ."},
    {"One day|night the pet:animal ran away , and hero:name was sad .",
     "One day|night hero:her pet:animal was gone !"},
    {"So hero:she sailed to far:capital , the capital of far:country .",
     "hero:She looked all day in home:capital and sailed all night to far:country ."},
    {"In far:capital hero:she met friend:name , who sold far:food .",
     "hero:She met friend:name , who had the best far:food in far:country ."},
    {"Suddenly something pet:sound !"},
    {"It was hero:her pet:animal , eating all the far:food in far:capital !",
     "It was the pet:animal , eating the best far:food in far:country !"},
    {"hero:name thanked friend:name and sailed home to home:capital with hero:her pet:animal .",
     "So hero:name , friend:name and the pet:animal sailed home to home:country , and they lived "
     "happily ever after ."},
    {"\n"}};
// [endregion]

Words column(const Candidates& candidates, const std::string& name) {
  const Words names = split(candidates[0], ' ');
  const auto index = std::find(names.begin(), names.end(), name) - names.begin();
  Words words;
  for (size_t row = 1; row < candidates.size(); ++row) {
    words.push_back(split(candidates[row], ' ').at(index));
  }
  return words;
}

int role_of(const std::string& slot) {
  for (int role = 0; role < story_roles; ++role) {
    if (slot.find(roles[role].name + std::string(":")) == 0) return role;
  }
  return -1;
}

Words choices(const std::string& slot) {
  const int role = role_of(slot);
  return role < 0 ? split(slot, '|') : column(*roles[role].candidates, split(slot, ':')[1]);
}

bool can_play(int role, int candidate, const StoryState& state) {
  if (state.cast[role] >= 0) return state.cast[role] == candidate;
  for (int other = 0; other < story_roles; ++other) {
    const bool rival = roles[other].candidates == roles[role].candidates;
    if (rival && state.cast[other] == candidate) return false;
  }
  return true;
}

Relation relation(const Candidates& candidates, const std::string& from, const std::string& to) {
  Relation result;
  const Words left = column(candidates, from), right = column(candidates, to);
  for (size_t i = 0; i < left.size(); ++i) result.pairs.emplace_back(left[i], right[i]);
  return result;
}

}  // namespace

std::unique_ptr<Tokenizer> story_tokenizer() {
  std::string all_words;
  for (const auto& group : plot) {
    for (const char* sentence : group) {
      for (const std::string& slot : split(sentence, ' ')) {
        for (const std::string& word : choices(slot)) all_words += word + ' ';
      }
    }
  }
  return word_tokenizer(all_words);
}

std::vector<Relation> story_relations() {
  return {relation(places, "country", "capital"), relation(places, "country", "food"),
          relation(animals, "animal", "sound")};
}

Script::Script() {
  const auto tokenizer = story_tokenizer();
  std::vector<std::vector<int>> firsts(plot.size()), lasts(plot.size());  // slots, by group
  for (size_t group = 0; group < plot.size(); ++group) {
    for (const char* sentence : plot[group]) {
      firsts[group].push_back(static_cast<int>(slots_.size()));
      for (const std::string& text : split(sentence, ' ')) {
        Slot& slot = slots_.emplace_back();
        slot.role = role_of(text);
        for (const std::string& word : choices(text))
          slot.ids.push_back(tokenizer->encode(word)[0]);
        slot.next = {static_cast<int>(slots_.size())};
        slot.visits = 1.0 / static_cast<double>(plot[group].size());
        slot.ends_story = text == "\n";
      }
      lasts[group].push_back(static_cast<int>(slots_.size()) - 1);
    }
  }
  for (size_t group = 0; group < plot.size(); ++group) {
    for (const int first : firsts[group]) slots_[first].opens_sentence = !slots_[first].ends_story;
    for (const int last : lasts[group]) slots_[last].next = firsts[(group + 1) % plot.size()];
  }
}

void Script::moves_from(const StoryState& state, std::vector<StoryMove>& moves) const {
  moves.clear();
  const Slot& slot = slots_[state.slot];
  for (int choice = 0; choice < static_cast<int>(slot.ids.size()); ++choice) {
    StoryState to = slot.ends_story ? StoryState{} : state;
    if (slot.role >= 0) {
      if (!can_play(slot.role, choice, state)) continue;
      to.cast[slot.role] = choice;
    }
    for (const int next : slot.next) {
      to.slot = next;
      moves.push_back({slot.ids[choice], to});
    }
  }
}

}  // namespace pop
