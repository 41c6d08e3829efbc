// The library is opened when the benchmark first asks for it. So the program links against nothing
// more, and starts on a machine without cuDNN.
#include "02_lstm_cell/fast/lstm/cudnn_peer.hpp"
#include "02_lstm_cell/versions.hpp"

#if __has_include(<cudnn.h>)
#include <cuda_fp16.h>
#include <cudnn.h>
#include <dlfcn.h>
#endif

namespace pop::fast {

#if CUDNN_MAJOR >= 8
namespace {

struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void* find_function(const char* name) {
  static const std::string file = concat("libcudnn.so.", CUDNN_MAJOR);
  static void* const library = dlopen(file.c_str(), RTLD_LAZY);
  void* const function = library ? dlsym(library, name) : nullptr;
  if (!function) throw Refusal{file + " was not found"};
  return function;
}

#define FUNCTION(name) reinterpret_cast<decltype(&name)>(find_function(#name))
#define CALL(name, ...)                                                        \
  if (const cudnnStatus_t status = FUNCTION(name)(__VA_ARGS__)) {              \
    throw Refusal{concat(#name, ": ", FUNCTION(cudnnGetErrorString)(status))}; \
  }

struct Descriptors {
  cudnnHandle_t handle = nullptr;
  cudnnRNNDescriptor_t layer = nullptr;
  cudnnRNNDataDescriptor_t input = nullptr, output = nullptr;
  cudnnTensorDescriptor_t state = nullptr, matrix = nullptr, bias = nullptr;

  ~Descriptors() {
    for (const cudnnTensorDescriptor_t tensor : {state, matrix, bias}) {
      if (tensor) FUNCTION(cudnnDestroyTensorDescriptor)(tensor);
    }
    if (output) FUNCTION(cudnnDestroyRNNDataDescriptor)(output);
    if (input) FUNCTION(cudnnDestroyRNNDataDescriptor)(input);
    if (layer) FUNCTION(cudnnDestroyRNNDescriptor)(layer);
    if (handle) FUNCTION(cudnnDestroy)(handle);
  }
};

// cuDNN gets its input as [steps, batch, width], its fastest layout. Our time includes transposing
// to that.
template <class Element>
class Peer {
 public:
  Peer(Context& context, const LstmValues& values, cudnnRNNAlgo_t algorithm)
      : shape_(values.shape) {
    const auto [batch, steps, inputs, width] = shape_;
    describe(algorithm);
    lengths_ = upload(context, std::vector<int>(batch, steps), {batch});

    size_t weight_bytes = 0, work_bytes = 0, saved_bytes = 0;
    CALL(cudnnGetRNNWeightSpaceSize, of_.handle, of_.layer, &weight_bytes);
    CALL(cudnnGetRNNTempSpaceSizes, of_.handle, of_.layer, CUDNN_FWD_MODE_TRAINING, of_.input,
         &work_bytes, &saved_bytes);
    const auto memory = [&](size_t bytes) {
      return Buffer(context, "cuDNN's LSTM", {static_cast<int64_t>(bytes)}, Type::byte);
    };
    weights_ = memory(weight_bytes), d_weights_ = memory(weight_bytes);
    work_ = memory(work_bytes), saved_ = memory(saved_bytes);
    input_ = memory(values.input.size() * sizeof(Element)), d_input_ = memory(input_.bytes());
    output_ = memory(values.d_output.size() * sizeof(Element)), d_output_ = memory(output_.bytes());

    zero(d_weights_);
    send(input_.data, view(values.input).reshaped({batch, steps, inputs}).transposed(0, 1));
    send(d_output_.data, view(values.d_output).reshaped({batch, steps, width}).transposed(0, 1));
    send_weights(view(values.weights).reshaped({inputs + width + 1, 4 * width}));
  }

  void pass() {
    CALL(cudnnRNNForward, of_.handle, of_.layer, CUDNN_FWD_MODE_TRAINING, lengths_.ints(),
         of_.input, input_.data, of_.output, output_.data, of_.state, nullptr, nullptr, of_.state,
         nullptr, nullptr, weights_.bytes(), weights_.data, work_.bytes(), work_.data,
         saved_.bytes(), saved_.data);
    CALL(cudnnRNNBackwardData_v8, of_.handle, of_.layer, lengths_.ints(), of_.output, output_.data,
         d_output_.data, of_.input, d_input_.data, of_.state, nullptr, nullptr, nullptr, of_.state,
         nullptr, nullptr, nullptr, weights_.bytes(), weights_.data, work_.bytes(), work_.data,
         saved_.bytes(), saved_.data);
    CALL(cudnnRNNBackwardWeights_v8, of_.handle, of_.layer, CUDNN_WGRAD_MODE_ADD, lengths_.ints(),
         of_.input, input_.data, of_.state, nullptr, of_.output, output_.data, d_weights_.bytes(),
         d_weights_.data, work_.bytes(), work_.data, saved_.bytes(), saved_.data);
  }

  std::vector<float> output() const {
    std::vector<Element> elements(output_.bytes() / sizeof(Element));
    copy({elements.data(), output_.shape, Type::byte, Device::cpu}, output_);
    const std::vector<float> values(elements.begin(), elements.end());
    return download(
        view(values).reshaped({shape_.steps, shape_.batch, shape_.width}).transposed(0, 1));
  }

 private:
  void describe(cudnnRNNAlgo_t algorithm) {
    constexpr bool half = sizeof(Element) == 2;
    constexpr cudnnDataType_t type = half ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT;
    const int batch = shape_.batch, steps = shape_.steps, width = shape_.width;
    CALL(cudnnCreate, &of_.handle);
    CALL(cudnnSetStream, of_.handle, cudaStreamPerThread);
    CALL(cudnnCreateRNNDescriptor, &of_.layer);
    CALL(cudnnSetRNNDescriptor_v8, of_.layer, algorithm, CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS,
         CUDNN_UNIDIRECTIONAL, CUDNN_LINEAR_INPUT, type, CUDNN_DATA_FLOAT,
         half ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH, shape_.inputs, width, width, 1, nullptr,
         CUDNN_RNN_PADDED_IO_DISABLED);
    if (algorithm == CUDNN_RNN_ALGO_PERSIST_DYNAMIC) {
      CALL(cudnnBuildRNNDynamic, of_.handle, of_.layer, batch);
    }

    const std::vector<int> lengths(batch, steps);
    const auto describe_data = [&](cudnnRNNDataDescriptor_t& data, int features) {
      CALL(cudnnCreateRNNDataDescriptor, &data);
      CALL(cudnnSetRNNDataDescriptor, data, type, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, steps,
           batch, features, lengths.data(), nullptr);
    };
    describe_data(of_.input, shape_.inputs);
    describe_data(of_.output, width);
    const int sizes[] = {1, batch, width}, strides[] = {batch * width, width, 1};
    CALL(cudnnCreateTensorDescriptor, &of_.state);
    CALL(cudnnSetTensorNdDescriptor, of_.state, type, 3, sizes, strides);
  }

  // cuDNN has eight matrices [width, features]: the four gates of Wx, then those of Wh. Each has a
  // bias, of which the last four stay zero.
  void send_weights(Tensor all) {
    const auto [batch, steps, inputs, width] = shape_;
    zero(weights_);
    CALL(cudnnCreateTensorDescriptor, &of_.matrix);
    CALL(cudnnCreateTensorDescriptor, &of_.bias);
    for (int id = 0; id < 8; ++id) {
      void *matrix = nullptr, *bias = nullptr;
      CALL(cudnnGetRNNWeightParams, of_.handle, of_.layer, 0, weights_.bytes(), weights_.data, id,
           of_.matrix, &matrix, of_.bias, &bias);
      const Tensor gate = all.slice(1, id % 4 * width, width);
      send(matrix, (id < 4 ? gate.slice(0, 0, inputs) : gate.slice(0, inputs, width)).transposed());
      if (id < 4) send(bias, gate[inputs + width]);
    }
  }

  static void send(void* to, Tensor from) {
    const std::vector<float> values = download(from);
    const std::vector<Element> elements(values.begin(), values.end());
    runtime::copy(to, Device::gpu, elements.data(), Device::cpu, elements.size() * sizeof(Element));
  }

  LstmShape shape_;
  Descriptors of_;
  Buffer lengths_, weights_, d_weights_, work_, saved_, input_, d_input_, output_, d_output_;
};

template <class Element>
CudnnLstm prepare(Context& context, const LstmValues& values, cudnnRNNAlgo_t algorithm) {
  const auto peer = std::make_shared<Peer<Element>>(context, values, algorithm);
  peer->pass();
  return {"", peer->output(), [peer] { peer->pass(); }};
}

}  // namespace

CudnnLstm prepare_cudnn_lstm(Context& context, const LstmValues& values, CudnnAlgorithm algorithm) {
  constexpr cudnnRNNAlgo_t algorithms[] = {CUDNN_RNN_ALGO_STANDARD, CUDNN_RNN_ALGO_PERSIST_STATIC,
                                           CUDNN_RNN_ALGO_PERSIST_DYNAMIC,
                                           CUDNN_RNN_ALGO_PERSIST_STATIC_SMALL_H};
  const auto in_type = context.type() == Type::f32 ? prepare<float> : prepare<__half>;
  try {
    return in_type(context, values, algorithms[static_cast<int>(algorithm)]);
  } catch (const Refusal& refusal) {
    cudaGetLastError();  // a refused launch must not be blamed on our next one
    return {refusal.what(), {}, {}};
  }
}

#else

CudnnLstm prepare_cudnn_lstm(Context&, const LstmValues&, CudnnAlgorithm) {
  return {"cudnn.h was not found when this program was built", {}, {}};
}

#endif

}  // namespace pop::fast
