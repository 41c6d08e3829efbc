// The trials of the flash attention project's steps.
#pragma once

#include <cmath>

#include "04_attention/versions.hpp"
#include "tools/course/harness/check.hpp"
#include "tools/course/projects/flash.hpp"

namespace pop::course::flash_project {

constexpr int64_t width = exercise::flash_head_size;
constexpr float scale = 0.125f;
constexpr int64_t timed_heads = 96, timed_length = 1024;
constexpr const char* timed_problem = "96 heads of 1,024 tokens";

using Body = std::function<void(Trial&)>;

inline int64_t pairs_in(int64_t heads, int64_t length) { return heads * length * (length + 1) / 2; }

inline std::string name_of(int64_t heads, int64_t length) {
  return concat(heads, heads == 1 ? " head of " : " heads of ", length, " tokens");
}

// Of q and k, as the host has them.
inline std::vector<float> log_sums_of(Tensor q, Tensor k) {
  const std::vector<float> queries = download(q), keys = download(k);
  std::vector<float> log_sums;
  for (int64_t i = 0; i < q.size(0) * q.size(1); ++i) {
    double sum = 0;  // a double does not overflow for any score of these trials
    for (int64_t j = i - i % q.size(1); j <= i; ++j) {
      double dot = 0;
      for (int64_t d = 0; d < width; ++d) dot += queries[i * width + d] * keys[j * width + d];
      sum += std::exp(scale * dot);
    }
    log_sums.push_back(static_cast<float>(std::log(sum)));
  }
  return log_sums;
}

// Forward's result, which backward is given. That side has no reference to ask.
inline std::vector<float> mixtures_of(Tensor q, Tensor k, Tensor v,
                                      const std::vector<float>& log_sums) {
  const std::vector<float> queries = download(q), keys = download(k), values = download(v);
  std::vector<float> out(values.size());
  for (int64_t i = 0; i < q.size(0) * q.size(1); ++i) {
    for (int64_t j = i - i % q.size(1); j <= i; ++j) {
      float dot = 0;
      for (int64_t d = 0; d < width; ++d) dot += queries[i * width + d] * keys[j * width + d];
      const float p = std::exp(scale * dot - log_sums[i]);
      for (int64_t d = 0; d < width; ++d) out[i * width + d] += p * values[j * width + d];
    }
  }
  return out;
}

// As the stage's reference takes them: each head is a sequence with one head, in f32.
inline Tensor as_sequences(Tensor x) { return x.reshaped({x.size(0), x.size(1), 1, width}); }
inline Buffer widened(Context& context, Tensor x) {
  return upload(context, download(x), as_sequences(x).shape);
}

// Whole numbers, whose dot products do not round. The first of each row puts the scores of a query
// near 128 or near -128.
inline std::vector<float> far_from_zero(Trial& trial, const Shape& shape, bool queries) {
  const std::vector<int> drawn = trial.random(queries).integers(shape.count(), 5);
  std::vector<float> values;
  for (size_t i = 0; i < drawn.size(); ++i) {
    const int first = queries && i / width % 2 ? -32 : 32;
    values.push_back(static_cast<float>(i % width == 0 ? first : drawn[i] - 2));
  }
  return values;
}

inline Body forward(exercise::FlashStep<exercise::Attend> step, int64_t heads, int64_t length,
                    bool far = false) {
  const auto reference = [](Context& context, Tensor out, Tensor log_sums, Tensor q, Tensor k,
                            Tensor v, float) {
    const Buffer queries = widened(context, q), keys = widened(context, k);
    const Buffer values = widened(context, v);
    cpu::attention(context, as_sequences(out), {}, {queries, keys, values}, {});
    copy(log_sums, view(log_sums_of(q, k)));
  };
  return [=](Trial& trial) {
    const Shape shape = {heads, length, width};
    trial.sums_of(width * width);
    trial.rounds_to(step.type);
    trial.at_most(Cost::stores, 2 * shape.count());
    if (step.type != Type::f32) {
      trial.at_least(Cost::tensor_multiply_adds, 2 * width * pairs_in(heads, length));
    }
    if (far) trial.advise("Subtract the largest score so far, which may be far below 0 too.");
    const auto input = [&](const char* name, bool queries) {
      return far ? trial.input(name, shape, step.type, far_from_zero(trial, shape, queries))
                 : trial.input(name, shape, step.type, -2, 2);
    };
    const Tensor q = input("q", true), k = input("k", false);
    const Tensor v = trial.input("v", shape, step.type), out = trial.output("out", shape);
    trial.run(reference, step.code, out, trial.output("log_sums", {heads, length}), q, k, v, scale);
  };
}

inline Body backward(exercise::FlashStep<exercise::AttendBackward> step, int64_t heads,
                     int64_t length) {
  const auto reference = [](Context& context, Tensor d_q, Tensor d_k, Tensor d_v, Tensor d_out,
                            Tensor, Tensor, Tensor q, Tensor k, Tensor v, float) {
    const Buffer queries = widened(context, q), keys = widened(context, k);
    const Buffer values = widened(context, v), out(context, "out", queries.shape);
    const Buffer p(context, "p", {q.size(0), 1, q.size(1), q.size(1)});
    cpu::attention(context, out, p, {queries, keys, values}, {});
    cpu::attention_backward(context, {as_sequences(d_q), as_sequences(d_k), as_sequences(d_v)},
                            widened(context, d_out), out, p, {queries, keys, values}, {});
  };
  return [=](Trial& trial) {
    const Shape shape = {heads, length, width};
    trial.sums_of(width * width);
    trial.rounds_to(step.type);
    trial.at_most(Cost::stores, 4 * shape.count());
    trial.at_most(Cost::atomics, 0);
    if (step.type != Type::f32) {
      trial.at_least(Cost::tensor_multiply_adds, 5 * width * pairs_in(heads, length));
    }
    const Tensor q = trial.input("q", shape, step.type, -2, 2);
    const Tensor k = trial.input("k", shape, step.type, -2, 2);
    const Tensor v = trial.input("v", shape, step.type);
    const Tensor d_out = trial.input("d_out", shape, step.type);
    const bool timed = length == timed_length;  // then any numbers will do
    const std::vector<float> sums = timed ? std::vector<float>() : log_sums_of(q, k);
    const Tensor log_sums = timed ? trial.input("log_sums", {heads, length}, 5, 8)
                                  : trial.input("log_sums", {heads, length}, sums);
    const Tensor out =
        timed ? trial.input("out", shape) : trial.input("out", shape, mixtures_of(q, k, v, sums));
    const Tensor d_q = trial.output("d_q", shape), d_k = trial.output("d_k", shape);
    const Tensor d_v = trial.output("d_v", shape);
    trial.run(reference, step.code, d_q, d_k, d_v, d_out, out, log_sums, q, k, v, scale);
  };
}

}  // namespace pop::course::flash_project
