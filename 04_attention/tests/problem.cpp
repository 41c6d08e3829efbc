#include "04_attention/tests/problem.hpp"

#include <algorithm>
#include <cmath>

namespace pop::testing {
namespace {

// A view of half of a buffer. The gaps between its rows must stay NaN.
class Strided : public Tensor {
 public:
  Strided(Context& context, const AttentionProblem& problem, int length, int heads,
          const std::vector<float>& values = {})
      : Tensor(nullptr, {problem.batch, length, heads, problem.head_size}, context.type(),
               context.device()),
        shift_(problem.shift) {
    strides[0] *= 2;
    strides[1] = 2 * (problem.heads_first ? size(3) : strides[1]);
    if (problem.heads_first) strides[2] = length * strides[1];

    std::vector<float> padded(2 * count(), NAN);
    for (size_t first = 0; first < values.size(); first += size(3)) {
      std::copy_n(&values[first], size(3), &padded[place_of(first)]);
    }
    whole_ = upload(context, padded, {2 * count()}, type);
    data = whole_.as<char>() + shift_ * size_of(type);
  }

  std::vector<float> result() const {
    std::vector<float> padded = download(whole_), values(count(), NAN);
    for (size_t first = 0; first < values.size(); first += size(3)) {
      float* row = &padded[place_of(first)];
      std::swap_ranges(row, row + size(3), &values[first]);
    }
    CHECK(std::all_of(padded.begin(), padded.end(), [](float x) { return std::isnan(x); }));
    return values;
  }

 private:
  int64_t place_of(int64_t first_of_row) const {
    const int64_t row = first_of_row / size(3), token = row / size(2);
    return shift_ + token / size(1) * strides[0] + token % size(1) * strides[1] +
           row % size(2) * strides[2];
  }

  int shift_;
  Buffer whole_;
};

// Where element `at` of [.., heads, head size] lies in [.., kv heads, head size].
size_t in_shared_head(const AttentionProblem& problem, size_t at) {
  return at / problem.head_size / problem.group * problem.head_size + at % problem.head_size;
}

std::vector<float> repeated(const AttentionProblem& problem, const std::vector<float>& shared) {
  std::vector<float> each(shared.size() * problem.group);
  for (size_t i = 0; i < each.size(); ++i) each[i] = shared[in_shared_head(problem, i)];
  return each;
}

AttentionResult summed_over_groups(const AttentionProblem& problem, AttentionResult result) {
  for (std::vector<float>* each : {&result.d_k, &result.d_v}) {
    std::vector<float> sums(each->size() / problem.group);
    for (size_t i = 0; i < each->size(); ++i) sums[in_shared_head(problem, i)] += (*each)[i];
    *each = sums;
  }
  return result;
}

}  // namespace

Settings bf16_settings() {
  if (Context(settings(Kernels::fast)).architecture() < 80) skip("this GPU has no bf16");
  return settings(Kernels::fast, Precision::bf16);
}

AttentionProblem AttentionProblem::in_groups_of(int size) const {
  AttentionProblem problem = *this;
  problem.group = size;
  return problem;
}

AttentionProblem AttentionProblem::filled(Type type) const {
  AttentionProblem problem = *this;
  const int64_t width = heads * head_size, kv_width = width / group;
  problem.q = random_values(1, batch * queries * width, type, 2);
  problem.k = random_values(2, batch * keys * kv_width, type, 2);
  problem.v = random_values(3, batch * keys * kv_width, type);
  problem.d_out = random_values(4, batch * queries * width, type);
  for (int64_t row = 0; row < batch * keys; ++row) {
    if (!causal || row % keys < offset + queries) continue;
    std::fill_n(&problem.k[row * kv_width], kv_width, NAN);
    std::fill_n(&problem.v[row * kv_width], kv_width, NAN);
  }
  return problem;
}

std::string AttentionProblem::describe() const {
  return concat("batch ", batch, ", ", queries, " queries, ", keys, " keys, ", heads, " heads of ",
                head_size, " in groups of ", group, causal ? ", causal" : ", full", ", offset ",
                offset, ", dropout ", dropout, ", shift ", shift,
                heads_first ? ", heads first" : "");
}

AttentionResult AttentionProblem::run(Context& context, const Version<Attention>* forward,
                                      const Version<AttentionBackward>* backward) const {
  // A version writes d_k and d_v for each query head. The dispatcher sums them over the groups.
  const int d_heads = backward ? heads : kv_heads();
  const Strided q_in(context, *this, queries, heads, q), k_in(context, *this, keys, kv_heads(), k),
      v_in(context, *this, keys, kv_heads(), v), d_out_in(context, *this, queries, heads, d_out);
  const Strided out(context, *this, queries, heads), d_q(context, *this, queries, heads),
      d_k(context, *this, keys, d_heads), d_v(context, *this, keys, d_heads);
  const Qkv qkv{q_in, k_in, v_in}, d_qkv{d_q, d_k, d_v};
  const Buffer saved =
      poisoned(context, attention_saved_shape(context, batch, heads, queries, keys));

  const Buffer counters = upload(context, std::vector<int>{offset - 1, 7}, {2});
  AttentionOptions options{causal, {offset}};
  if (offset != 0 && !offset_on_host) options.offset = {1, counters[0].ints()};
  options.dropout = {dropout, 42, counters[1].ints(), 3, first_sequence};

  if (forward && !forward->takes(context, out, saved, qkv, options)) return {};
  if (backward && !backward->takes(context, d_qkv, d_out_in, out, saved, qkv, options)) return {};
  (forward ? forward->code : attention)(context, out, saved, qkv, options);
  (backward ? backward->code : attention_backward)(context, d_qkv, d_out_in, out, saved, qkv,
                                                   options);
  const AttentionResult result{out.result(), d_q.result(), d_k.result(), d_v.result()};
  return backward ? summed_over_groups(*this, result) : result;
}

AttentionResult AttentionProblem::reference() const {
  Context host;
  AttentionProblem ungrouped = in_groups_of(1);
  ungrouped.k = repeated(*this, k);
  ungrouped.v = repeated(*this, v);
  return summed_over_groups(*this, ungrouped.run(host));
}

void AttentionProblem::check(const AttentionResult& actual, const AttentionResult& expected,
                             Type type) const {
  INFO(describe());
  // A sum over a head feeds a sum over the keys, and backward has two such rounds.
  const int64_t terms = head_size + std::max(queries, keys);
  // With a single key the true d_q and d_k are 0, and what is left of them is the rounding of
  // d_p - mean. So they are held against the size of d_v, which does not cancel.
  const auto beside_d_v = [&](std::vector<float> values) {
    if (keys == 1) values.insert(values.end(), expected.d_v.begin(), expected.d_v.end());
    return values;
  };
  // An error counts against the typical size of the values around it. Under a causal mask there
  // are three sizes: zero where nothing is seen, large where few are averaged, and the rest.
  const auto by_stretches = [&](const char* name, const std::vector<float>& got,
                                const std::vector<float>& wanted, int length, int first, int end,
                                bool cancels) {
    REQUIRE(got.size() == wanted.size());
    std::vector<float> got_parts[3], wanted_parts[3];
    for (size_t i = 0; i < got.size(); ++i) {
      const int position = static_cast<int>(i / (got.size() / batch / length) % length);
      const int part = position < first || position >= end ? 0
                       : causal && position < first + 16   ? 1
                                                           : 2;
      got_parts[part].push_back(got[i]);
      wanted_parts[part].push_back(wanted[i]);
    }
    INFO(std::string(name));
    CHECK(got_parts[0] == wanted_parts[0]);
    // f16's allowance covers one round. Where a query sees two keys, the roundings of `out` and of
    // d_s alone can exceed it, in exact arithmetic.
    const double rounds = cancels && type == Type::f16 ? std::sqrt(2.0) : 1;
    for (const int part : {1, 2}) {
      CHECK_CLOSE(beside_d_v(got_parts[part]), beside_d_v(wanted_parts[part]),
                  rounds * tolerance(type, cancels ? 4 * terms : terms));
    }
  };
  const AttentionOptions mask{causal, {offset}};
  const int blind = mask.first_to_see(0), seen = mask.visible(queries - 1, keys);
  by_stretches("out", actual.out, expected.out, queries, blind, queries, false);
  by_stretches("d_q", actual.d_q, expected.d_q, queries, blind, queries, true);
  by_stretches("d_k", actual.d_k, expected.d_k, keys, 0, seen, true);
  by_stretches("d_v", actual.d_v, expected.d_v, keys, 0, seen, false);
}

}  // namespace pop::testing
