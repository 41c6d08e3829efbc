#include "llm/int8/int8_llama.hpp"

#include <sys/mman.h>

#include <map>

#include "03_training_loop/fast/step_aside.hpp"
#include "06_llama/fast/lean_llama.hpp"
#include "llm/int8/operations.hpp"

namespace pop {
namespace {

// A model and its decoders share these.
struct Int8Weights {
  Arena arena;
  std::map<std::string, Tensor> matrices;  // by their parameters' names
};

class Int8Llama : public LeanLlama {
 public:
  Int8Llama(const LlamaConfig& config, std::shared_ptr<Int8Weights> weights)
      : LeanLlama(config), weights_(std::move(weights)) {
    for (LlamaBlock& block : blocks_) {
      for (TunableLinear* layer : linear_layers(block)) take_over(*layer);
    }
  }

  void allocate(const Context& context, Arena& arena, const Workload& workload) override {
    if (context.tuned("Llama")) return LeanLlama::allocate(context, arena, workload);
    Llama::allocate(context, arena, workload);  // an edited block may not bear sharing
  }
  Head head() const override { return {config.vocabulary, head_tiles_, {}, {}, {}}; }
  void backward(const Pass&, Tensor) override { expect(false, "8-bit weights cannot be trained"); }
  std::unique_ptr<Decoder> decoder(Context& context) override;

 private:
  // [region stand_in]
  void take_over(TunableLinear& layer) {
    const Tensor& tiles = weights_->matrices[layer.weight.name];
    layer.stand_in = [&tiles, &bias = layer.bias](Context& context, Tensor out, Tensor in) {
      int8_linear(context, out, in, tiles, bias.master);
    };
  }
  void look_up(const Pass& pass) override {
    int8_lookup(pass.context, embedded_, token_tiles_, pass.ids);
  }
  // [endregion]

  const std::shared_ptr<Int8Weights> weights_;
  const Tensor& token_tiles_ = weights_->matrices[tokens_.name];
  const Tensor& head_tiles_ = weights_->matrices[head_.name];
};

class Int8Decoder : public CachedDecoder {
 public:
  using CachedDecoder::CachedDecoder;

 private:
  void read(Tensor ids) override {
    const int64_t texts = ids.size(0), length = ids.size(1);
    if (texts != logits_.size(0)) logits_ = Buffer(context_, "logits", {texts, logits_.size(1)});
    if (ids.shape != pass_ids_.shape) {
      activations_ = Arena(context_);
      pass_ids_ = activations_.allocate("a prompt's ids", ids.shape, Type::i32);
      model_->allocate(context_, activations_, {texts, length, false});
    }
    copy(pass_ids_, view(download_ints(ids)));
    cache_.layer = 0;
    const Tensor last = model_->forward({context_, pass_ids_}).transposed(0, 1)[length - 1];
    const Head head = model_->head();
    int8_linear(context_, logits_.slice(1, 0, head.vocabulary), last, head.weight);
  }

  Arena activations_;
  Tensor pass_ids_;
};

std::unique_ptr<Decoder> Int8Llama::decoder(Context& context) {
  return std::make_unique<Int8Decoder>(context, std::make_unique<Int8Llama>(config, weights_),
                                       parameters);
}

Settings on_the_cpu(Settings settings) {
  settings.device = Device::cpu;
  settings.precision = Precision::fp32;
  return settings;
}

fast::Results try_int8(Context& cpu) {
  const Buffer matrix = upload(cpu, Random(1).normals(20 * 100), {20, 100});
  const Buffer in = upload(cpu, Random(2).normals(3 * 100), {3, 100});
  const Buffer bias = upload(cpu, Random(3).normals(20), {20}), out(cpu, "outputs", {3, 20});
  const Buffer tiles(cpu, "tiles", int8_shape(20, 100), Type::byte);
  quantize(cpu, tiles, matrix);
  int8_linear(cpu, out, in, tiles, bias);
  return {{download(out)}};
}

// [region pages]
// Decoding reads all the weights for every token. In pages of 4 KiB, the CPU would have to look up
// an address for every four tiles, so we ask Linux for pages of 2 MiB. It may say no.
void ask_for_huge_pages([[maybe_unused]] Tensor memory) {
#ifdef MADV_HUGEPAGE
  constexpr int64_t huge_page = 2 << 20;
  const int64_t skipped = -reinterpret_cast<uintptr_t>(memory.data) % huge_page;
  if (memory.device != Device::cpu || memory.bytes() < skipped + huge_page) return;
  madvise(memory.as<char>() + skipped, memory.bytes() - skipped, MADV_HUGEPAGE);
#endif
}
// [endregion]

Shape tiles_of(const Parameter& matrix) {
  return int8_shape(matrix.shape.sizes[0], matrix.shape.sizes[1]);
}

// Each starts at a cache line.
int64_t room_for(const Parameter& matrix) { return (tiles_of(matrix).count() + 63) / 64 * 64; }

// The largest come first, while the memory of the others is still untouched.
void load_matrices(Context& context, Context& cpu, Int8Weights& weights, const Parameters& table,
                   const ReadParameter& read) {
  std::vector<const Parameter*> matrices;
  int64_t bytes = 0;
  for (const Parameter& parameter : table.table()) {
    if (weights.matrices.count(parameter.name) == 0) continue;
    matrices.push_back(&parameter);
    bytes += room_for(parameter);
  }
  const Tensor memory = weights.arena.allocate("the weights in 8 bits", {bytes}, Type::byte);
  ask_for_huge_pages(memory);
  int64_t offset = 0;
  for (const Parameter* matrix : matrices) {
    const Shape shape = tiles_of(*matrix);
    weights.matrices[matrix->name] = memory.slice(0, offset, shape.count()).reshaped(shape);
    offset += room_for(*matrix);
  }

  std::stable_sort(matrices.begin(), matrices.end(), [](const Parameter* a, const Parameter* b) {
    return a->shape.count() > b->shape.count();
  });
  Buffer floats;
  for (const Parameter* matrix : matrices) {
    if (floats.shape != matrix->shape) {
      floats = Buffer();  // frees the old memory before taking the new
      floats = Buffer(cpu, matrix->name, matrix->shape);
    }
    read(floats, matrix->name);
    const Tensor tiles = weights.matrices[matrix->name];
    if (context.on_gpu()) {
      const Scratch on_host(cpu, tiles.shape, Type::byte);
      quantize(cpu, on_host, floats);
      copy(tiles, on_host);
    } else {
      quantize(cpu, tiles, floats);
    }
  }
}

// Norms and biases stay floats. They get a table in which the matrices take no room.
void load_the_rest(const Context& context, Int8Weights& weights, Parameters& table,
                   const ReadParameter& read) {
  Parameters rest;
  for (const Parameter& parameter : table.table()) {
    const Shape shape = weights.matrices.count(parameter.name) > 0 ? Shape{0} : parameter.shape;
    rest.add(parameter.name, shape, parameter.initialiser, parameter.decay);
  }
  rest.allocate(context, weights.arena, false);
  for (const Parameter& parameter : rest.table()) {
    if (parameter.shape.count() > 0) read(parameter.master, parameter.name);
  }
  rest.publish();
  table.share(rest);
}

}  // namespace

std::unique_ptr<Model> load_int8_llama(Context& context, const LlamaConfig& config,
                                       const ReadParameter& read) {
  Context cpu(on_the_cpu(context.settings()));
  fast::hold_to_plain(cpu, try_int8);
  for (const std::string& name : cpu.stepped_aside) context.stepped_aside.push_back(name);

  const auto weights = std::make_shared<Int8Weights>();
  weights->arena = Arena(context);
  auto model = std::make_unique<Int8Llama>(config, weights);
  load_matrices(context, cpu, *weights, model->parameters, read);
  load_the_rest(context, *weights, model->parameters, read);
  return model;
}

void int8_classifier_loss(Context& context, Tensor losses, Tensor d_features, Tensor features,
                          const Head& head, Tensor targets, Tensor) {
  expect(!d_features, "8-bit weights cannot be trained");
  const int64_t tokens = targets.count(), at_once = std::min<int64_t>(tokens, 256);
  const Scratch room(context, {at_once, head.vocabulary});
  for (int64_t first = 0; first < tokens; first += at_once) {
    const int64_t rows = std::min(at_once, tokens - first);
    const auto part = [&](Tensor tensor) { return tensor.slice(0, first, rows); };
    const Tensor logits = room.slice(0, 0, rows);
    int8_linear(context, logits, part(features.matrix()), head.weight);
    cross_entropy(context, part(losses.flat()), logits, part(targets.flat()), head.vocabulary, {});
  }
}

}  // namespace pop
