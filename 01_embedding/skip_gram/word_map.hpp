// Words as places: who is near whom, and where a step from one word leads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace pop {

struct Match {
  int id;
  double similarity;  // the cosine of the angle between two vectors, from -1 to 1
};

class WordMap {
 public:
  WordMap(const std::vector<float>& vectors, int64_t width);  // [vocabulary, width]

  double similarity(int a, int b) const;

  // Both rank the whole vocabulary but for the words of the question, and return the best first.
  std::vector<Match> neighbours(int id, size_t count) const;
  std::vector<Match> analogy(int a, int b, int c, size_t count) const;  // a : b :: c : ?

  // Some words on a sheet of paper: their places along the two directions in which they spread
  // most, their first two principal components.
  struct Sheet {
    std::vector<double> x, y;
  };
  Sheet flatten(const std::vector<int>& ids) const;

 private:
  using Vector = std::vector<double>;
  std::vector<Match> nearest(Vector target, const std::vector<int>& asked, size_t count) const;

  std::vector<Vector> words_;  // each of length 1
};

}  // namespace pop
