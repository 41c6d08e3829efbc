#include "01_embedding/skip_gram/word_map.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/error.hpp"
#include "common/random.hpp"

namespace pop {
namespace {

using Vector = std::vector<double>;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void add(Vector& sum, const Vector& term, double scale) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += scale * term[i];
}

Vector unit(Vector vector) {
  const double length = std::sqrt(dot(vector, vector));
  for (double& value : vector) value = length > 0 ? value / length : 0;
  return vector;
}

// Finds the direction in which the points spread most, takes it out of them, and returns their
// places along it. Each round turns the guess further towards that direction (power iteration).
Vector take_widest_direction(std::vector<Vector>& points) {
  const std::vector<float> guess = Random(0).normals(static_cast<int64_t>(points[0].size()));
  Vector direction(guess.begin(), guess.end());
  for (int round = 0; round < 200; ++round) {
    Vector pulled(direction.size());
    for (const Vector& point : points) add(pulled, point, dot(point, direction));
    direction = unit(pulled);
  }
  Vector places;
  for (Vector& point : points) {
    places.push_back(dot(point, direction));
    add(point, direction, -places.back());
  }
  return places;
}

}  // namespace

WordMap::WordMap(const std::vector<float>& vectors, int64_t width) {
  expect(width > 0 && vectors.size() % width == 0, vectors.size(), " numbers are not rows of ",
         width);
  for (auto row = vectors.begin(); row != vectors.end(); row += width) {
    words_.push_back(unit(Vector(row, row + width)));
  }
}

// [region queries]
double WordMap::similarity(int a, int b) const { return dot(words_.at(a), words_.at(b)); }

std::vector<Match> WordMap::neighbours(int id, size_t count) const {
  return nearest(words_.at(id), {id}, count);
}

std::vector<Match> WordMap::analogy(int a, int b, int c, size_t count) const {
  Vector target = words_.at(c);  // from c, take the step that leads from a to b
  add(target, words_.at(b), +1);
  add(target, words_.at(a), -1);
  return nearest(unit(target), {a, b, c}, count);
}

std::vector<Match> WordMap::nearest(Vector target, const std::vector<int>& asked,
                                    size_t count) const {
  std::vector<Match> matches;
  for (int id = 0; id < static_cast<int>(words_.size()); ++id) {
    if (std::count(asked.begin(), asked.end(), id) > 0) continue;
    matches.push_back({id, dot(words_[id], target)});
  }
  std::stable_sort(matches.begin(), matches.end(),
                   [](const Match& a, const Match& b) { return a.similarity > b.similarity; });
  matches.resize(std::min(count, matches.size()));
  return matches;
}
// [endregion]

WordMap::Sheet WordMap::flatten(const std::vector<int>& ids) const {
  if (ids.empty()) return {};
  std::vector<Vector> points;
  Vector middle(words_[0].size());
  for (const int id : ids) {
    points.push_back(words_.at(id));
    add(middle, points.back(), 1.0 / static_cast<double>(ids.size()));
  }
  for (Vector& point : points) add(point, middle, -1);
  return {take_widest_direction(points), take_widest_direction(points)};  // in this order
}

}  // namespace pop
