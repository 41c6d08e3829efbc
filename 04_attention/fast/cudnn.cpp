// cuDNN's attention. The library is given a graph of tensors, and picks or compiles a kernel for
// it. That is slow, so a context keeps the graph of each layout that it has met.
#ifdef POP_HAS_CUDNN

#define CUDNN_FRONTEND_SKIP_JSON_LIB
#include <cudnn_frontend.h>

#include <algorithm>
#include <map>
#include <memory>

#include "04_attention/versions.hpp"
#include "common/buffer.hpp"

namespace pop::fast {
namespace {

namespace frontend = cudnn_frontend;
using frontend::graph::Graph;
using Node = std::shared_ptr<frontend::graph::Tensor_attributes>;

// Forward has the tensors up to `saved_at`. A tensor's place in the list is its id in the graph.
enum Place { q_at, k_at, v_at, out_at, saved_at, d_out_at, d_q_at, d_k_at, d_v_at };

struct Library {
  cudnnHandle_t handle = nullptr;
  bool started = false;  // false on a GPU that this cuDNN does not support
  std::map<std::vector<int64_t>, std::unique_ptr<Graph>> graphs;  // null where it has no kernel

  Library() {
    started = cudnnCreate(&handle) == CUDNN_STATUS_SUCCESS &&
              cudnnSetStream(handle, cudaStreamPerThread) == CUDNN_STATUS_SUCCESS;
  }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() {
    graphs.clear();
    if (handle) cudnnDestroy(handle);
  }
};

void check(frontend::error_t status) { expect(status.is_good(), "cuDNN: ", status.get_message()); }

// cuDNN lists the heads before the positions.
void describe(frontend::graph::Tensor_attributes& node, const Tensor& x, Place place) {
  node.set_uid(place)
      .set_dim({x.size(0), x.size(2), x.size(1), x.size(3)})
      .set_stride({x.stride(0), x.stride(2), x.stride(1), x.stride(3)})
      .set_data_type(x.type == Type::f32 ? frontend::DataType_t::FLOAT
                                         : frontend::DataType_t::BFLOAT16);
}

std::unique_ptr<Graph> build(cudnnHandle_t handle, const std::vector<Tensor>& tensors,
                             bool causal) {
  auto result = std::make_unique<Graph>();
  Graph& graph = *result;
  graph.set_io_data_type(frontend::DataType_t::BFLOAT16)
      .set_intermediate_data_type(frontend::DataType_t::FLOAT)
      .set_compute_data_type(frontend::DataType_t::FLOAT);
  const auto input = [&](Place place) {
    frontend::graph::Tensor_attributes node;
    describe(node, tensors[place], place);
    return graph.tensor(node);
  };
  const auto output = [&](const Node& node, Place place) {
    describe(node->set_output(true), tensors[place], place);
  };

  const float scale = sizes_of({tensors[q_at], tensors[k_at], tensors[v_at]}).scale;
  if (tensors.size() <= d_out_at) {
    frontend::graph::SDPA_attributes options;
    options.set_generate_stats(true).set_causal_mask(causal).set_attn_scale(scale);
    const auto [out, saved] = graph.sdpa(input(q_at), input(k_at), input(v_at), options);
    output(out, out_at);
    output(saved, saved_at);
  } else {
    frontend::graph::SDPA_backward_attributes options;
    options.set_causal_mask(causal).set_attn_scale(scale);
    const auto [d_q, d_k, d_v] =
        graph.sdpa_backward(input(q_at), input(k_at), input(v_at), input(out_at), input(d_out_at),
                            input(saved_at), options);
    output(d_q, d_q_at);
    output(d_k, d_k_at);
    output(d_v, d_v_at);
  }
  if (graph.build(handle, {frontend::HeurMode_t::A}).is_bad()) return nullptr;
  return result;
}

// Null if this version of cuDNN has no kernel for the problem on this GPU.
const Graph* graph_for(const Context& context, const std::vector<Tensor>& tensors, bool causal) {
  // Only building a graph tells that, so asking has to fill the context's store of them too.
  Library& library = const_cast<Context&>(context).state<Library>();
  std::vector<int64_t> layout{causal};
  for (const Tensor& x : tensors) {
    layout.insert(layout.end(), x.shape.sizes, x.shape.sizes + x.rank());
    layout.insert(layout.end(), x.strides, x.strides + x.rank());
  }
  const auto [entry, is_new] = library.graphs.try_emplace(layout);
  if (is_new && library.started) entry->second = build(library.handle, tensors, causal);
  return entry->second.get();
}

// cuDNN builds a graph whatever its size and addresses, and fails only when that runs.
bool within_limits(const Tensor& x) {
  int64_t span = 1;
  for (int d = 0; d < x.rank(); ++d) span += (x.size(d) - 1) * x.stride(d);
  return x.size(0) <= 65535 && x.size(2) <= 65535 && span <= INT32_MAX &&
         reinterpret_cast<uintptr_t>(x.data) % 16 == 0;
}

bool can_run(const Context& context, const std::vector<Tensor>& tensors, bool causal) {
  return std::all_of(tensors.begin(), tensors.end(), within_limits) &&
         graph_for(context, tensors, causal);
}

void run(Context& context, const std::vector<Tensor>& tensors, bool causal) {
  const Graph* graph = graph_for(context, tensors, causal);
  expect(graph != nullptr, "cuDNN has no attention for q of ", tensors[q_at].shape, " on this GPU");
  std::unordered_map<int64_t, void*> addresses;
  for (size_t place = 0; place < tensors.size(); ++place) addresses[place] = tensors[place].data;
  int64_t bytes = 0;
  check(graph->get_workspace_size(bytes));
  const Scratch workspace(context, {bytes}, Type::byte);
  check(graph->execute(context.state<Library>().handle, addresses, workspace.data));
}

// cuDNN saves the same numbers as our kernels, as a tensor with heads of one number.
std::vector<Tensor> forward_tensors(Tensor out, Tensor saved, const Qkv& qkv) {
  const Shape shape{saved.size(0), saved.size(1), saved.size(2), 1};
  return {qkv.q, qkv.k, qkv.v, out, saved.reshaped(shape).transposed(1, 2)};
}

std::vector<Tensor> backward_tensors(const Qkv& d_qkv, Tensor d_out, Tensor out, Tensor saved,
                                     const Qkv& qkv) {
  std::vector<Tensor> tensors = forward_tensors(out, saved, qkv);
  tensors.insert(tensors.end(), {d_out, d_qkv.q, d_qkv.k, d_qkv.v});
  return tensors;
}

// It would read the keys that no query sees, so there must be none.
bool suits_cudnn(const AttentionSizes& n, const AttentionOptions& options) {
  return !options.dropout.active() && options.offset.fixed == 0 && !options.offset.on_device &&
         n.group == 1 && n.queries >= 64 && (options.causal ? n.keys == n.queries : n.keys >= 64);
}

}  // namespace

void attention_cudnn(Context& context, Tensor out, Tensor saved, const Qkv& qkv,
                     const AttentionOptions& options) {
  run(context, forward_tensors(out, saved, qkv), options.causal);
}

void attention_backward_cudnn(Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out,
                              Tensor saved, const Qkv& qkv, const AttentionOptions& options) {
  run(context, backward_tensors(d_qkv, d_out, out, saved, qkv), options.causal);
}

// Only for training: a prompt of each new length would have to wait for a graph of its own.
bool cudnn_accepts(const Context& context, Tensor out, Tensor saved, const Qkv& qkv,
                   const AttentionOptions& options) {
  return saved && out.type == Type::bf16 && mma_accepts(context, out, saved, qkv, options) &&
         suits_cudnn(sizes_of(qkv), options) &&
         can_run(context, forward_tensors(out, saved, qkv), options.causal);
}

// Two faults of cuDNN 9 narrow this. The rows that fill up a ragged tile of 128 can make gradients
// NaN where a query's scores are all far below zero. And before 9.5.1, d_out is read with the
// strides of out.
bool cudnn_accepts_backward(const Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out,
                            Tensor saved, const Qkv& qkv, const AttentionOptions& options) {
  const AttentionSizes n = sizes_of(qkv);
  return context.settings().nondeterministic && out.type == Type::bf16 &&
         mma_accepts_backward(context, d_qkv, d_out, out, saved, qkv, options) &&
         suits_cudnn(n, options) && n.queries % 128 == 0 && n.keys % 128 == 0 &&
         std::equal(out.strides, out.strides + out.rank(), d_out.strides) &&
         can_run(context, backward_tensors(d_qkv, d_out, out, saved, qkv), options.causal);
}

}  // namespace pop::fast

#endif
