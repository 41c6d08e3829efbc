// NVIDIA's own LSTM, for `bench` to measure the ladder against. No model uses it.
#pragma once

#include <functional>
#include <string>

#include "02_lstm_cell/layer/lstm_layer.hpp"

namespace pop::fast {

enum class CudnnAlgorithm { standard, persistent, persistent_compiled, persistent_small };

struct CudnnLstm {
  std::string refusal;         // if not empty: why cuDNN is missing, or will not take this problem
  std::vector<float> output;   // [batch, steps, width], from a first run
  std::function<void()> pass;  // forward and backward once more
};

// In true fp32, or in fp16 where the context is in bf16: cuDNN's persistent kernels have no bf16.
CudnnLstm prepare_cudnn_lstm(Context& context, const LstmValues& values, CudnnAlgorithm algorithm);

}  // namespace pop::fast
