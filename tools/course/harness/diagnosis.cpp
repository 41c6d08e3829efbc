#include "tools/course/harness/diagnosis.hpp"

#include <algorithm>
#include <cmath>

namespace pop::course {
namespace {

std::string element_name(const Value& value, int64_t flat) {
  std::string indices;
  for (int d = value.shape.rank - 1; d >= 0; --d) {
    indices = concat(flat % value.shape.sizes[d], indices.empty() ? "" : ", ", indices);
    flat /= value.shape.sizes[d];
  }
  return concat(value.name, '[', indices, ']');
}

bool same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

// The two sides of one value, element by element.
class Comparison {
 public:
  Comparison(const Result& yours, const Value& expected, double tolerance)
      : yours_(yours),
        value_(expected),
        actual_(yours.numbers),
        expected_(expected.after),
        tolerance_(tolerance) {
    for (const double x : expected_) typical_ += std::isfinite(x) ? x * x : 0;
    typical_ = std::sqrt(typical_ / static_cast<double>(count()));
    for (int64_t i = 0; i < count(); ++i) {
      // Where the reference leaves an output alone, its NaN is no answer to match.
      const bool unused = expected.role == Value::output && std::isnan(expected_[i]);
      if (!unused && !same(actual_[i], expected_[i]) && !close(actual_[i], expected_[i])) {
        wrong_.push_back(i);
      }
    }
  }

  Outcome outcome() const {
    if (wrong_.empty()) return by_a_kernel();
    const int64_t first = wrong_[0];
    const std::string thread = writer(first).value_or("");
    std::string text =
        concat(element_name(value_, first), " is ", actual_[first], ", and should be ",
               expected_[first], ". Wrong: ", with_commas(errors()), " of ", with_commas(count()),
               " elements.\n", thread.empty() ? "" : concat("It was written by ", thread, ".\n"));

    if (value_.role == Value::input) {
      return Failure{"changed-input", text + value_.name + " is an input: leave it as it is.\n"};
    }
    if (all_wrong([&](int64_t i) { return untouched(i); })) {
      return Failure{"untouched", concat(text, why_untouched(), '\n')};
    }
    if (std::isnan(actual_[first])) {
      return Failure{"nan",
                     text +
                         "An output starts as NaN, so adding to it gives NaN. So do 0 / 0,\n"
                         "infinity over or minus infinity, and the root of a negative number.\n"};
    }
    const std::string cause = why_wrong();
    return Failure{"wrong", cause.empty() ? text : concat(text, cause, '\n')};
  }

 private:
  int64_t count() const { return static_cast<int64_t>(actual_.size()); }
  int64_t errors() const { return static_cast<int64_t>(wrong_.size()); }

  bool close(double a, double b, double slack = 1) const {
    return std::abs(a - b) <= slack * tolerance_ * (std::abs(b) + typical_) && std::isfinite(b);
  }

  template <class Test>
  bool all_wrong(const Test& test) const {
    return std::all_of(wrong_.begin(), wrong_.end(), test);
  }

  std::optional<std::string> writer(int64_t i) const {
    if (!yours_.writer) return std::nullopt;
    return yours_.writer(i);
  }

  bool untouched(int64_t i) const {
    return value_.buffer && same(actual_[i], value_.before[i]) && writer(i).value_or("").empty();
  }

  // Right numbers that the host worked out and copied over are not what was asked for.
  Outcome by_a_kernel() const {
    if (!value_.buffer || value_.role == Value::input) return std::nullopt;
    bool changed = false;
    for (int64_t i = 0; i < count(); ++i) {
      if (untouched(i) || actual_[i] == 0) continue;  // a memset may have made the zeros
      if (writer(i) != "") return std::nullopt;
      changed = true;
    }
    if (!changed) return std::nullopt;
    return Failure{"no-kernel", value_.name + " is right, but no kernel wrote it.\n"};
  }

  bool wrong_to_the_end() const { return wrong_[0] + errors() == count(); }

  bool first_block_only() const {
    bool written = false;
    for (int64_t i = 0; i < count(); ++i) {
      const std::string thread = writer(i).value_or("");
      if (thread.empty()) continue;
      const bool right = !std::binary_search(wrong_.begin(), wrong_.end(), i);
      if (right != (thread.find("block (0,0,0)") != std::string::npos)) return false;
      written = written || right;
    }
    return written && errors() > count() / 2;
  }

  bool first_row_only() const {
    return value_.shape.rank >= 2 && wrong_[0] == count() / value_.shape.sizes[0] &&
           wrong_to_the_end();
  }

  std::string why_untouched() const {
    bool nothing = true;
    for (int64_t i = 0; i < count(); ++i) nothing = nothing && untouched(i);
    if (nothing) return concat("Nothing was written to ", value_.name, '.');
    if (first_block_only()) {
      return "Only the first block's part is done. Are there enough blocks, and does each work\n"
             "out its own place from blockIdx?";
    }
    if (wrong_to_the_end()) {
      return "The tail is untouched. Is the number of blocks rounded up, and does a loop stop "
             "early?";
    }
    if (const int64_t width = value_.shape.sizes[value_.shape.rank - 1];
        width < count() && all_wrong([&](int64_t i) { return i % width >= wrong_[0]; })) {
      return "The end of each row is untouched. Can a row be longer than the threads that share "
             "it,\nor have x and y changed places?";
    }
    return "Nothing wrote to them. Work out which thread should have.";
  }

  bool transposed() const {
    const Shape& shape = value_.shape;
    if (shape.rank < 2) return false;
    const int64_t rows = shape.sizes[shape.rank - 2], columns = shape.sizes[shape.rank - 1];
    return all_wrong([&](int64_t i) {
      const int64_t within = i % (rows * columns);
      return close(actual_[i], expected_[i - within + within % rows * columns + within / rows]);
    });
  }

  std::string why_wrong() const {
    if (errors() >= 4) {  // fewer would fit any pattern
      if (transposed()) return "The result is transposed: a row index and a column's have swapped.";
      const auto change = [&](int64_t i) { return expected_[i] - value_.before[i]; };
      if (value_.role == Value::updated &&
          all_wrong([&](int64_t i) { return close(actual_[i], change(i)); })) {
        return "That is the amount to add. The old value was overwritten: = in place of +=?";
      }
      const double factor = actual_[wrong_[0]] / expected_[wrong_[0]];
      if (factor != 0 && std::isfinite(factor) && !close(factor, 1, 100) &&
          all_wrong([&](int64_t i) { return close(actual_[i] / factor, expected_[i], 10); })) {
        return concat("Each is ", significant(factor, 4), " times what it should be.");
      }
      for (const int shift : {-1, 1}) {
        const auto shifted = [&](int64_t i) {
          return i + shift < 0 || i + shift >= count() || close(actual_[i], expected_[i + shift]);
        };
        if (all_wrong(shifted)) return "Each holds its neighbour's answer: an index is off by one.";
      }
      if (first_block_only()) return "Only the first block is right. Look at the use of blockIdx.";
      if (first_row_only()) return "Only the first row is right. Where does the next one start?";
    }
    if (tolerance_ > 0 && tolerance_ < 1e-3 &&  // in 16 bits, 300 times as far is not near
        all_wrong([&](int64_t i) { return close(actual_[i], expected_[i], 300); })) {
      return "That is near, but further than rounding explains. Is a small term missing?";
    }
    return "";
  }

  const Result& yours_;
  const Value& value_;
  const std::vector<double>&actual_, &expected_;
  double tolerance_, typical_ = 0;
  std::vector<int64_t> wrong_;
};

}  // namespace

Outcome diagnose(const Result& yours, const Value& expected, double tolerance) {
  if (yours.text != expected.text) {
    return Failure{"wrong", concat(expected.name, " is\n  \"", yours.text,
                                   "\"\nand should be\n  \"", expected.text, "\"\n")};
  }
  if (yours.numbers.size() != expected.after.size()) {
    return Failure{"wrong", concat(expected.name, " has ", yours.numbers.size(),
                                   " elements, and should have ", expected.after.size(), ".\n")};
  }
  const bool exact = expected.exact || expected.role == Value::input;
  return Comparison(yours, expected, exact ? 0 : tolerance).outcome();
}

}  // namespace pop::course
