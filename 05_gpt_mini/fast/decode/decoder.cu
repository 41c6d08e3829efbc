// Lays the weights out for the kernels of steps.cuh, once for each decoder.
#include "05_gpt_mini/fast/decode/arguments.cuh"
#include "05_gpt_mini/kv_cache.hpp"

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
class TokenDecoder : public CachedDecoder {
 public:
  TokenDecoder(Context& context, const FusedGpt& model, LaunchToken<Element>* launch)
      : CachedDecoder(context, std::make_unique<FusedGpt>(model.config), model.parameters),
        config_(model.config),
        arena_(context),
        launch_(launch) {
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
    Decode<Element>& d = decode_;
    d.layers = config_.layers;
    d.heads = config_.heads;
    d.width = config_.width;
    d.window = config_.positions;
    d.most_prefetched = context.properties().l2_bytes / 4;
    d.qkv = stacked(qkv);
    d.projection = stacked(projection);
    d.up = stacked(up);
    d.down = stacked(down);
    d.head = {weights.tokens.as<Element>(),         nullptr,
              masters.ln_f.weight.floats(),         masters.ln_f.bias.floats(),
              static_cast<int>(config_.vocabulary), d.width};
    d.positions = weights.positions.as<Element>();
    reserve(d.window);  // the kernels keep the cache's address
    d.cache = cache_.rows.as<Element>();
    const Tensor mail = arena_.allocate("a token's vectors", {2, d.mail_count()});
    poison(mail);
    d.mail = mail[0].floats();
    d.next_mail = mail[1].floats();
    d.logits = logits_.floats();
  }

  // These kernels read one text. A batch would go through others, which round in another way.
  int64_t branch(int64_t, int64_t) override { return 1; }

 private:
  struct Layer {
    Tensor weight, bias, norm_weight, norm_bias;
  };

  // A long prompt is quicker in one forward pass, which fills the same cache.
  void read(Tensor ids) override {
    if (ids.count() > 8) return CachedDecoder::read(ids);
    const Span span(context_, "decode");
    decode_.position = cache_.start;
    for (int i = 0; i < ids.count(); ++i) {
      decode_.id = ids.ints()[i];
      launch_(context_, decode_);
      ++decode_.position;
      std::swap(decode_.mail, decode_.next_mail);
    }
  }

  Matvec<Element> stacked(const std::vector<Layer>& layers) {
    const auto vectors = [&](Tensor Layer::*which) -> const float* {
      if (!(layers[0].*which)) return nullptr;
      const Tensor all = arena_.allocate("a decoder's biases and norms",
                                         {config_.layers, (layers[0].*which).count()});
      for (int64_t i = 0; i < config_.layers; ++i) copy(all[i], layers[i].*which);
      return all.floats();
    };
    const int inputs = layers[0].weight.size(0), outputs = layers[0].weight.size(1);
    const Tensor weights =
        arena_.allocate("a decoder's weights", {config_.layers, outputs, inputs}, context_.type());
    for (int64_t i = 0; i < config_.layers; ++i) {
      transpose_kernel<<<dim3(blocks_for(outputs, 32), blocks_for(inputs, 32)), dim3(32, 32)>>>(
          weights[i].as<Element>(), layers[i].weight.floats(), inputs, outputs);
      CUDA_CHECK_LAUNCH();
    }
    return {weights.as<Element>(),
            vectors(&Layer::bias),
            vectors(&Layer::norm_weight),
            vectors(&Layer::norm_bias),
            outputs,
            inputs};
  }

  const GptConfig config_;
  Arena arena_;
  LaunchToken<Element>* launch_;
  Decode<Element> decode_{};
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
    return std::make_unique<TokenDecoder<bf16>>(context, model, launch_bf16);
  }
  if (context.type() == Type::f16) {
    return std::make_unique<TokenDecoder<f16>>(context, model, launch_f16);
  }
  return std::make_unique<TokenDecoder<float>>(context, model, launch_f32);
}

}  // namespace pop::fast
