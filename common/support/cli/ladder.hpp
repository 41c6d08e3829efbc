// `bench`: every version of an operation on one problem, each checked and then timed.
#pragma once

#include <algorithm>

#include "common/buffer.hpp"
#include "common/compare.hpp"
#include "common/random.hpp"
#include "common/support/cli/lesson.hpp"

namespace pop {

// An input to time on. A large one is made quickly, by repeating a stretch of random numbers. Its
// length is a prime, so no two rows are alike.
inline Buffer random_matrix(const Context& context, const Random& random, Shape shape,
                            Type type = Type::f32) {
  const int64_t period = std::min<int64_t>(shape.count(), 1'000'003);
  const Buffer stretch = upload(context, random.uniforms(period), {period}, type);
  Buffer matrix(context, "a random matrix", shape, type);
  for (int64_t first = 0; first < shape.count(); first += period) {
    const int64_t length = std::min(period, shape.count() - first);
    copy(matrix.flat().slice(0, first, length), stretch.slice(0, 0, length));
  }
  return matrix;
}

// A sample of a long result: its first `most` rows and its last.
inline std::vector<float> both_ends(Tensor result, int64_t most) {
  const int64_t rows = std::min(result.size(0), most);
  std::vector<float> ends = download(result.slice(0, 0, rows));
  const std::vector<float> last = download(result.slice(0, result.size(0) - rows, rows));
  ends.insert(ends.end(), last.begin(), last.end());
  return ends;
}

// The job is called as job(context, version, clock) for each row of the table that this machine
// can run. It runs the version once on fresh inputs, times it, and returns that first result, or a
// sample of it. To leave a version out, it returns nothing. A device's first result is what the
// others on that device must match, so the CPU may be given a smaller problem than the GPU.
template <class Code, class Job>
void ladder(Lesson& lesson, const std::string& name, const Versions<Code>& versions, Type type,
            int64_t terms, const Job& job) {
  for (const Device device : {Device::cpu, Device::gpu}) {
    std::vector<float> first;
    double worst = 0;
    int results = 0;
    std::vector<Lesson::Contestant> rungs;
    for (const Version<Code>& version : versions.rows) {
      if (!version.code || device_of(version.path) != device) continue;
      rungs.push_back({version.name, lesson.on(version.path), [&](Context& context, Clock& clock) {
                         const std::vector<float> result = job(context, version, clock);
                         if (result.empty()) return;
                         if (results++ == 0) first = result;
                         worst = std::max(worst, compare(result, first).error);
                       }});
    }
    const std::string title = concat(name, device == Device::cpu ? ", CPU" : ", GPU");
    lesson.contest(title, rungs);
    if (results > 1) lesson.check_error(title + ": all agree", worst, tolerance(type, terms));
  }
}

}  // namespace pop
