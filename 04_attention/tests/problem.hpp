// An attention problem with its inputs on the host, to run on any context with any version.
#pragma once

#include "04_attention/attention.hpp"
#include "common/support/testing/testing.hpp"

namespace pop::testing {

struct AttentionResult {
  std::vector<float> out, d_q, d_k, d_v;
};

struct AttentionProblem {
  int batch, queries, keys, heads, head_size;
  bool causal = true;
  int offset = 0;  // part of it is put on the device, unless `offset_on_host`
  float dropout = 0;
  int first_sequence = 0;
  bool offset_on_host = false;
  int shift = 0;             // elements, up to a head's, between an aligned address and each tensor
  bool heads_first = false;  // memory is in the order [batch, heads, length, head size]
  int group = 1;             // query heads that share one head of k and v
  std::vector<float> q = {}, k = {}, v = {}, d_out = {};

  // The same problem with random inputs, which `type` can hold. Keys that nobody sees are NaN.
  AttentionProblem filled(Type type = Type::f32) const;
  AttentionProblem in_groups_of(int size) const;  // before filled()
  int kv_heads() const { return heads / group; }
  std::string describe() const;

  // Forward and backward, with every tensor a strided view among NaNs. A version that is left out
  // is chosen by the dispatcher. The result is empty if one that is given declines.
  AttentionResult run(Context& context, const Version<Attention>* forward = nullptr,
                      const Version<AttentionBackward>* backward = nullptr) const;
  AttentionResult reference() const;  // knows nothing of groups: it repeats k and v for each head

  void check(const AttentionResult& actual, const AttentionResult& expected, Type type) const;
};

Settings bf16_settings();  // or skips the test, on a GPU that has no bf16

// A row of a table, or null.
template <class Code>
const Version<Code>* named(const Versions<Code>& versions, const std::string& name) {
  for (const Version<Code>& version : versions.rows) {
    if (version.name == name) return &version;
  }
  return nullptr;
}

}  // namespace pop::testing
