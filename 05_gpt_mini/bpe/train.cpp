// Learning the merges: join the commonest pair of neighbours, everywhere, and repeat. Counting all
// pairs afresh for each merge would take (text x merges) steps. Instead each pair keeps its count
// and its places, and a merge corrects only the pairs that it touches.
#include <queue>
#include <utility>

#include "05_gpt_mini/bpe/byte_pairs.hpp"
#include "05_gpt_mini/bpe/pieces.hpp"

namespace pop {
namespace {

class PairCounts {
 public:
  using Pair = uint64_t;  // the left id in the upper half
  static Pair pair_of(int left, int right) { return Pair(left) << 32 | Pair(right); }

  // A piece is stored once, as a linked list of tokens, and counts as often as it occurs.
  void add_piece(const std::vector<int>& ids, int64_t occurrences) {
    const auto first = static_cast<int64_t>(symbols_.size());
    for (const int id : ids) {
      const auto place = static_cast<int64_t>(symbols_.size());
      symbols_.push_back({id, place > first ? place - 1 : none, none, occurrences});
      if (place == first) continue;
      symbols_[place - 1].after = place;
      count(place - 1, +1);
    }
  }

  // The commonest pair and its count; of equals, the one with the lowest ids.
  std::pair<Pair, int64_t> commonest() {
    for (const Pair pair : fresh_) queue_.emplace(pairs_[pair].count, ~pair);
    fresh_.clear();
    while (!queue_.empty()) {  // counts only fall, so an entry is right or too high
      const auto [queued, inverse] = queue_.top();
      queue_.pop();
      const int64_t now = pairs_[~inverse].count;
      if (now == queued) return {~inverse, now};
      if (now > 0) queue_.emplace(now, inverse);
    }
    return {0, 0};
  }

  // [region merge]
  void merge(Pair pair, int result) {
    const std::vector<int64_t> places = std::move(pairs_[pair].places);
    for (const int64_t place : places) {
      Symbol& left = symbols_[place];
      if (left.after == none || pair_at(place) != pair) continue;  // an earlier merge took it
      Symbol& right = symbols_[left.after];

      for (const int64_t old : {left.before, place, left.after}) count(old, -1);
      left.id = result;
      left.after = std::exchange(right.after, none);
      if (left.after != none) symbols_[left.after].before = place;
      for (const int64_t made : {left.before, place}) count(made, +1);
    }
  }
  // [endregion]

 private:
  static constexpr int64_t none = -1;
  struct Symbol {
    int id;
    int64_t before, after, occurrences;
  };
  struct Tally {
    int64_t count = 0;
    std::vector<int64_t> places;  // of its left half, in order; some may be out of date
  };

  Pair pair_at(int64_t place) const {
    return pair_of(symbols_[place].id, symbols_[symbols_[place].after].id);
  }

  void count(int64_t place, int sign) {
    if (place == none || symbols_[place].after == none) return;
    Tally& tally = pairs_[pair_at(place)];
    tally.count += sign * symbols_[place].occurrences;
    if (sign < 0) return;
    if (tally.places.empty()) fresh_.push_back(pair_at(place));
    tally.places.push_back(place);
  }

  std::vector<Symbol> symbols_;
  std::unordered_map<Pair, Tally> pairs_;
  std::vector<Pair> fresh_;  // not yet in the queue
  std::priority_queue<std::pair<int64_t, Pair>> queue_;
};

}  // namespace

Learned learn_merges(std::string_view text, size_t most) {
  std::unordered_map<std::string_view, int64_t> occurrences;
  Pieces pieces(text);
  for (auto piece = pieces.next(); !piece.empty(); piece = pieces.next()) ++occurrences[piece];

  std::vector<std::string> tokens = byte_tokens();
  const BytePairs bytes_only(tokens, {});
  PairCounts counts;
  std::vector<int> ids;
  for (const auto& [piece, times] : occurrences) {
    bytes_only.merge_piece(ids, piece);
    counts.add_piece(ids, times);
  }

  // [region train]
  std::vector<Merge> merges;
  while (tokens.size() < most) {
    const auto [pair, count] = counts.commonest();
    if (count < 2) break;
    const Merge merge{int(pair >> 32), int(pair & 0xffffffff), int(tokens.size())};
    tokens.push_back(tokens[merge.left] + tokens[merge.right]);
    merges.push_back(merge);
    counts.merge(pair, merge.result);
  }
  // [endregion]
  return {tokens, merges};
}

}  // namespace pop
