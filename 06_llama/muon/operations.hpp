// The operations that Muon is made of, beside the matmul, and the names of their versions.
#pragma once

#include "02_lstm_cell/matmul.hpp"
#include "06_llama/muon/muon.hpp"

namespace pop {

struct MuonMatrix {  // four views with one shape and strides, and with no more rows than columns
  Tensor masters, gradients, means, values;
  float gain;
};
inline auto tensors_in(MuonMatrix& x) {
  return std::array{&x.masters, &x.gradients, &x.means, &x.values};
}

struct MuonStep {
  Tensor squared_norm, settings;  // as in an Update
  float lr_factor;                // Muon's learning rate over the one in `settings`
  float momentum;
};
inline auto tensors_in(MuonStep& x) { return std::array{&x.squared_norm, &x.settings}; }

struct Shares {
  float own, other, identity;
};

using Muon = void(Context&, const std::vector<MuonMatrix>& matrices, const MuonStep& step);
using Nesterov = void(Context&, Tensor direction, const MuonMatrix& matrix, const MuonStep& step);
using Normalise = void(Context&, Tensor x, Tensor squared_norm);
using Blend = void(Context&, Tensor x, Tensor other, Shares shares);
using Descend = void(Context&, const MuonMatrix& matrix, Tensor direction, const MuonStep& step);

Muon muon;            // the whole update of these matrices, which leaves their gradients at zero
Nesterov nesterov;    // updates M, and writes D
Normalise normalise;  // x /= sqrt(squared_norm[0]) + ε
Blend blend;          // x = own x + other `other` + identity I
Descend descend;      // updates W and its rounded copy, and clears G

const Versions<Muon>& muon_versions();
Muon muon_one_by_one;

namespace cpu {
Nesterov nesterov;
Normalise normalise;
Blend blend;
Descend descend;
}  // namespace cpu

namespace gpu {
Nesterov nesterov;
Normalise normalise;
Blend blend;
Descend descend;
}  // namespace gpu

namespace fast {
Muon muon_batched, muon_tensor_cores;
int64_t batched_muon_bytes(const Context& context, const std::vector<MuonMatrix>& matrices);
}  // namespace fast

}  // namespace pop
