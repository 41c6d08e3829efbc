#include "tools/emulator/predict/code/loops.hpp"

#include <algorithm>

namespace pop_emulator::profiler {

constexpr int most_unrolled_trips = 256;

void Loops::arrive(Pc pc, size_t depth) {
  for (; !open_.empty(); open_.pop_back()) {
    const Loop& loop = open_.back();
    if (loop.depth < depth || (loop.depth == depth && pc >= loop.head && pc < loop.tail)) return;
  }
}

int Loops::trips_to_unroll(const Loop& loop) const {
  if (loop.irregular) return 1;
  float size = 0;
  for (NodeId id = loop.trip_begin; id < graph_.nodes.size(); ++id) {
    const Node& node = graph_[id];
    if (node.role == Role::turn) return 1;
    if (!node.is_data || node.role == Role::alias) continue;
    if (node.recipe == &recipes::branch && node.role == Role::deed) return 1;  // a barrier
    for (const float count : node.recipe->instructions) size += count;
  }
  return size <= 10 && !loop.is_wide ? 16 : size <= 60 ? 4 : 1;
}

void Loops::go_round(Pc head, Pc tail, size_t depth, uint32_t now, int64_t most_trips) {
  arrive(head, depth);
  const auto next_node = static_cast<NodeId>(graph_.nodes.size());
  if (open_.empty() || open_.back().head != head || open_.back().depth != depth) {
    return open_.push_back({head, tail, depth, now, now, next_node});
  }
  Loop& loop = open_.back();
  loop.tail = std::max(loop.tail, tail);
  if (std::exchange(loop.counted, false) && most_trips <= most_unrolled_trips) {
    loop.trip_begin = next_node;
    return;
  }
  if (loop.trips == 0) {
    loop.unrolled = trips_to_unroll(loop);
    loop.turned_at = now;
  }
  if (loop.unrolled > 4 && most_trips < 2 * loop.unrolled) loop.unrolled = 4;
  if (++loop.trips % loop.unrolled == 0) {
    graph_[graph_.add(Role::turn, recipes::nothing)].live = true;
    loop.turned_at = now;
  }
  loop.trip_begin = static_cast<NodeId>(graph_.nodes.size());
}

bool Loops::needs_test(Pc one_way, Pc other_way, size_t depth, Value condition,
                       const Flags& compared) {
  const auto terms = static_cast<uint32_t>(hash_of(compared.a.form, compared.b.form));
  const bool is_steady =
      std::exchange(last_terms_[hash_of(number_of(one_way), depth)], terms) == terms;
  if (open_.empty() || open_.back().depth != depth) return true;
  Loop& loop = open_.back();
  const auto is_inside = [&](Pc pc) { return pc >= loop.head && pc < loop.tail; };
  if (is_inside(one_way) && is_inside(other_way)) return true;
  loop.is_wide = compared.size == 8;
  loop.counted |= condition.is_constant();
  loop.irregular |= loop.trips == 0 && !is_steady;
  loop.irregular |= graph_[graph_.base_of(condition)].newest_data >= loop.trip_begin;
  return loop.irregular || (loop.trips + 1) % loop.unrolled == 0;
}

bool Loops::is_carried(uint32_t written_at) const {
  return std::any_of(open_.begin(), open_.end(), [&](const Loop& loop) {
    return written_at >= loop.began_at && written_at < loop.turned_at;
  });
}

}  // namespace pop_emulator::profiler
