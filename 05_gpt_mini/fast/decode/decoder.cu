// Lays the weights out for the kernels of steps.cuh, once for each decoder.
#include "05_gpt_mini/fast/decode/token_decoder.cuh"

namespace pop::fast {
namespace {

// A block transposes a square of 32 × 32 in shared memory, so that it both reads and writes rows.
template <class Element>
__global__ void transpose_kernel(Element* to, const float* from, int rows, int columns) {
  __shared__ float square[32][33];
  const int top = blockIdx.y * 32, left = blockIdx.x * 32, x = threadIdx.x, y = threadIdx.y;
  if (top + y < rows && left + x < columns) {
    square[y][x] = from[int64_t{top + y} * columns + left + x];
  }
  __syncthreads();
  if (left + y < columns && top + x < rows) {
    to[int64_t{left + y} * rows + top + x] = Element(square[x][y]);
  }
}

template <class Element>
class GptDecoder : public TokenDecoder<Element> {
 public:
  GptDecoder(Context& context, const FusedGpt& model, LaunchToken<Element>* launch)
      : TokenDecoder<Element>(context, std::make_unique<FusedGpt>(model.config), model.parameters,
                              model.config.heads, /*group=*/1, launch) {
    const GptWeights masters = model.table().masters(), weights = model.table().weights();
    std::vector<Layer> qkv, projection, up, down;
    for (size_t i = 0; i < masters.blocks.size(); ++i) {
      const BlockWeights& w = masters.blocks[i];
      const NormWeights& next =
          i + 1 < masters.blocks.size() ? masters.blocks[i + 1].ln_1 : masters.ln_f;
      qkv.push_back({w.qkv, w.qkv_bias, w.ln_1.weight, w.ln_1.bias});
      projection.push_back({w.projection, w.ln_2.branch_bias, {}, {}});
      up.push_back({w.mlp.up, w.mlp.up_bias, w.ln_2.weight, w.ln_2.bias});
      down.push_back({w.mlp.down, next.branch_bias, {}, {}});
    }
    Decode<Element>& d = this->decode_;
    d.qkv = stacked(qkv);
    d.projection = stacked(projection);
    d.up = stacked(up);
    d.down = stacked(down);
    d.tokens = weights.tokens.as<Element>();
    d.positions = weights.positions.as<Element>();
    d.head = {d.tokens,
              nullptr,
              masters.ln_f.weight.floats(),
              masters.ln_f.bias.floats(),
              static_cast<int>(model.config.vocabulary),
              d.width};
    this->make_mail();
  }

  // These kernels read one text. A batch would go through others, which round in another way.
  int64_t branch(int64_t, int64_t) override { return 1; }

 private:
  struct Layer {
    Tensor weight, bias, norm_weight, norm_bias;
  };

  Matvec<Element> stacked(const std::vector<Layer>& layers) {
    const auto vectors = [&](Tensor Layer::*which) {
      std::vector<Tensor> each;
      for (const Layer& layer : layers) each.push_back(layer.*which);
      return this->end_to_end(each);
    };
    const int64_t count = layers.size();
    const int inputs = layers[0].weight.size(0), outputs = layers[0].weight.size(1);
    const Tensor weights = this->arena_.allocate("a decoder's weights", {count, outputs, inputs},
                                                 this->context_.type());
    for (int64_t i = 0; i < count; ++i) {
      transpose_kernel<<<dim3(blocks_for(outputs, 32), blocks_for(inputs, 32)), dim3(32, 32)>>>(
          weights[i].as<Element>(), layers[i].weight.floats(), inputs, outputs);
      CUDA_CHECK_LAUNCH();
    }
    return {weights.as<Element>(),
            vectors(&Layer::bias),
            vectors(&Layer::norm_weight),
            vectors(&Layer::norm_bias),
            outputs,
            inputs,
            static_cast<unsigned>(weights.stride(0))};
  }
};

}  // namespace

bool has_cooperative_launch(const Context& context) {
  int has = 0;
  CUDA_CHECK(
      cudaDeviceGetAttribute(&has, cudaDevAttrCooperativeLaunch, context.settings().gpu_index));
  return has != 0;
}

std::unique_ptr<Decoder> token_decoder(Context& context, const FusedGpt& model,
                                       LaunchToken<float>* launch_f32,
                                       LaunchToken<bf16>* launch_bf16,
                                       LaunchToken<f16>* launch_f16) {
  // The second copy of the blocks' weights, and the cache, must leave some room to spare.
  const int64_t cache =
      2 * model.config.layers * model.window() * model.width() * size_of(context.type());
  if (2 * model.parameters.values.bytes() + cache > context.free_bytes()) {
    return composed::decoder(context, model);
  }
  if (context.type() == Type::bf16) {
    return std::make_unique<GptDecoder<bf16>>(context, model, launch_bf16);
  }
  if (context.type() == Type::f16) {
    return std::make_unique<GptDecoder<f16>>(context, model, launch_f16);
  }
  return std::make_unique<GptDecoder<float>>(context, model, launch_f32);
}

}  // namespace pop::fast
