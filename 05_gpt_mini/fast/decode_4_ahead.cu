// Rung 4: ahead of the host. The other rungs leave the GPU idle while a token travels to the host,
// and the next launch travels back. But the token is on the GPU already. So that launch is queued
// at once, and the token is copied on a stream of its own, which does not wait for it.
#include <utility>

#include "05_gpt_mini/fast/decode.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {
namespace {

class AheadOfHost : public Decoder {
 public:
  AheadOfHost(std::unique_ptr<Decoder> decoder, ReadsAhead& reader)
      : decoder_(std::move(decoder)), reader_(reader) {
    CUDA_CHECK(cudaStreamCreateWithFlags(&to_host_, cudaStreamNonBlocking));
    CUDA_CHECK(cudaEventCreateWithFlags(&drawn_, cudaEventDisableTiming));
  }
  AheadOfHost(const AheadOfHost&) = delete;
  ~AheadOfHost() override {
    cudaEventDestroy(drawn_);
    cudaStreamDestroy(to_host_);
  }

  // [region ahead]
  int fetch(Tensor token) override {
    CUDA_CHECK(cudaEventRecord(drawn_));
    const bool started = reader_.read_ahead(token);

    int id = 0;
    CUDA_CHECK(cudaStreamWaitEvent(to_host_, drawn_));
    CUDA_CHECK(cudaMemcpyAsync(&id, token.data, sizeof id, cudaMemcpyDeviceToHost, to_host_));
    CUDA_CHECK(cudaStreamSynchronize(to_host_));
    under_way_ = started && id >= 0 ? std::vector{id} : std::vector<int>{};
    return id;
  }

  // If the text goes on in any other way, that work is dropped.
  Tensor feed(const std::vector<int>& ids) override {
    const bool foreseen = !ids.empty() && ids == under_way_;
    under_way_.clear();
    return foreseen ? reader_.keep_ahead() : decoder_->feed(ids);
  }
  // [endregion]

  void reset() override {
    under_way_.clear();
    decoder_->reset();
  }
  int64_t rewind(int64_t length) override {
    under_way_.clear();
    return decoder_->rewind(length);
  }
  int64_t branch(int64_t texts, int64_t length) override {
    under_way_.clear();
    return decoder_->branch(texts, length);
  }

 private:
  const std::unique_ptr<Decoder> decoder_;
  ReadsAhead& reader_;  // the same object
  cudaStream_t to_host_ = nullptr;
  cudaEvent_t drawn_ = nullptr;
  std::vector<int> under_way_;  // the token that the GPU has started on, if any
};

}  // namespace

std::unique_ptr<Decoder> ahead_of_host(std::unique_ptr<Decoder> decoder) {
  auto* reader = dynamic_cast<ReadsAhead*>(decoder.get());
  if (!reader) return decoder;
  return std::make_unique<AheadOfHost>(std::move(decoder), *reader);
}

std::unique_ptr<Decoder> decoder_ahead(Context& context, const FusedGpt& model) {
  return ahead_of_host(decoder_no_barriers(context, model));
}

}  // namespace pop::fast
