// A matmul in 8 bits, for the tests that run on this machine and those for other instruction sets.
#pragma once

#include "common/random.hpp"
#include "llm/int8/operations.hpp"

namespace pop::testing {

struct Int8Problem {
  int64_t tokens, inputs, outputs;
  std::vector<float> in = Random(1).normals(tokens * inputs);
  std::vector<float> weight = Random(2).normals(outputs * inputs);
  std::vector<float> bias = Random(3).normals(outputs);

  // Whole numbers with a scale of 1, so that no result is rounded. The first token and the first
  // two rows are as large as can be, where a sum in 16 bits would overflow.
  void make_whole() {
    for (std::vector<float>* values : {&in, &weight}) {
      for (size_t i = 0; i < values->size(); ++i) {
        const bool sets_the_scale = i % inputs % group_size == 0;
        (*values)[i] = sets_the_scale ? 127 : Random(values->size()).below(i, 255) - 127;
      }
    }
    for (int64_t i = 0; i < inputs; ++i) in[i] = weight[i] = -127, weight[inputs + i] = 127;
    bias.clear();
  }

  std::vector<float> in_floats() const {
    std::vector<float> out;
    for (int64_t t = 0; t < tokens; ++t) {
      for (int64_t o = 0; o < outputs; ++o) {
        double sum = bias.empty() ? 0 : bias[o];
        for (int64_t i = 0; i < inputs; ++i) sum += in[t * inputs + i] * weight[o * inputs + i];
        out.push_back(static_cast<float>(sum));
      }
    }
    return out;
  }

  Buffer tiles(const Context& context, Quantize* round = cpu::quantize) const {
    Context cpu;
    const Buffer on_host(cpu, "tiles", int8_shape(outputs, inputs), Type::byte);
    poison(on_host);
    round(cpu, on_host, view(weight).reshaped({outputs, inputs}));
    Buffer result(context, "tiles", on_host.shape, Type::byte);
    copy(result, on_host);
    return result;
  }

  // The rows of both tensors lie apart, as the last tokens of a batch and their logits do.
  std::vector<float> solve(Context& context, Int8Linear* linear, Quantize* round = cpu::quantize,
                           Type type = Type::f32) const {
    const Buffer x(context, "in", {tokens, inputs + 3}, type),
        y(context, "out", {tokens, outputs + 5});
    poison(x), poison(y);
    copy(x.slice(1, 0, inputs), upload(context, in, {tokens, inputs}));
    const Buffer b = bias.empty() ? Buffer() : upload(context, bias, {outputs});
    linear(context, y.slice(1, 0, outputs), x.slice(1, 0, inputs), tiles(context, round), b);
    return download(y.slice(1, 0, outputs));
  }
};

}  // namespace pop::testing
