#include "common/gpu/cuda.cuh"
#include "llm/parallel/libraries.hpp"

#ifdef POP_NCCL_LIBRARY
#include <dlfcn.h>
#include <nccl.h>
#endif

namespace pop::parallel::fast {

int visible_gpus() {
  int gpus = 0;
  return cudaGetDeviceCount(&gpus) == cudaSuccess ? gpus : 0;
}

std::string gpu_identity(int index) {
  cudaDeviceProp properties;
  CUDA_CHECK(cudaGetDeviceProperties(&properties, index));
  return {properties.uuid.bytes, sizeof properties.uuid.bytes};
}

#ifdef POP_NCCL_LIBRARY

namespace {

// NCCL is a file of hundreds of megabytes. Loaded on first use, it costs a single process nothing.
void* library() {
  static void* const as_built = dlopen(POP_NCCL_LIBRARY, RTLD_NOW);
  static void* const handle = as_built ? as_built : dlopen("libnccl.so.2", RTLD_NOW);
  return handle;
}

void* function_named(const char* name) {
  void* function = dlsym(library(), name);
  if (function) return function;
  throw std::runtime_error(concat("this NCCL lacks ", name, ": install a newer one"));
}

#define NCCL_FUNCTION(name) reinterpret_cast<decltype(&name)>(function_named(#name))
#define NCCL(name, ...) check_nccl(NCCL_FUNCTION(name)(__VA_ARGS__), #name)

// The status is only a kind of error. NCCL's last message has the cause, since version 2.13.
std::string explain(ncclResult_t status, const char* call) {
  const std::string cause = NCCL_FUNCTION(ncclGetLastError)(nullptr);
  return concat(call, ": ", NCCL_FUNCTION(ncclGetErrorString)(status), cause.empty() ? "" : ": ",
                cause);
}

void check_nccl(ncclResult_t status, const char* call) {
  if (status != ncclSuccess) throw std::runtime_error(explain(status, call));
}

// Collectives have a stream of their own, so the GPU runs them beside the model's kernels.
class NcclCommunicator : public Communicator {
 public:
  NcclCommunicator(Communicator& hosts, Watchdog& watchdog)
      : Communicator(hosts.rank(), hosts.ranks()), watchdog_(watchdog) {
    ncclUniqueId address = {};  // where rank 0 waits for the others
    if (rank() == 0) NCCL(ncclGetUniqueId, &address);
    address = hosts.gather(address)[0];
    watchdog.guard([&] { NCCL(ncclCommInitRank, &group_, ranks(), address, rank()); });

    int lowest = 0, highest = 0;  // a collective that starts late keeps every other rank waiting
    CUDA_CHECK(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    CUDA_CHECK(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, highest));
    CUDA_CHECK(cudaEventCreateWithFlags(&mark_, cudaEventDisableTiming));

    // When the network fails, the calls have long returned, and their kernels just never finish.
    watchdog.ask_for_trouble(this, [this] {
      ncclResult_t status = ncclSuccess;
      NCCL_FUNCTION(ncclCommGetAsyncError)(group_, &status);
      return status == ncclSuccess || status == ncclInProgress ? "" : explain(status, "NCCL");
    });
  }

  ~NcclCommunicator() override {
    watchdog_.ask_for_trouble(this, nullptr);
    watchdog_.guard([&] {
      cudaStreamSynchronize(stream_);
      NCCL_FUNCTION(ncclCommDestroy)(group_);
    });
    cudaEventDestroy(mark_);
    cudaStreamDestroy(stream_);
  }

  std::string name() const override { return "NCCL"; }

  // [region streams]
  void wait() override {
    if (!under_way_) return;
    under_way_ = false;
    queue_after(cudaStreamPerThread, stream_);  // the model's next kernels need the results
    const auto tell = [](void* watchdog) { static_cast<Watchdog*>(watchdog)->finished(); };
    CUDA_CHECK(cudaLaunchHostFunc(stream_, tell, &watchdog_));
  }

 private:
  void start(const Collective& collective) override {
    if (!under_way_) watchdog_.started();
    under_way_ = true;
    queue_after(stream_, cudaStreamPerThread);  // the model's kernels so far write the input
    launch(collective);
  }

  // What `later` is given from now on runs after all that `earlier` has been given until now.
  void queue_after(cudaStream_t later, cudaStream_t earlier) {
    CUDA_CHECK(cudaEventRecord(mark_, earlier));
    CUDA_CHECK(cudaStreamWaitEvent(later, mark_));
  }
  // [endregion]

  void launch(const Collective& c) {
    expect(c.to.device == Device::gpu && is_float(c.to.type), "NCCL takes floats on a GPU");
    const ncclDataType_t type = c.to.type == Type::f32   ? ncclFloat32
                                : c.to.type == Type::f16 ? ncclFloat16
                                                         : ncclBfloat16;
    void *to = c.to.data, *from = c.from.data;
    switch (c.kind) {
      case Collective::Kind::all_reduce:
        return NCCL(ncclAllReduce, from, to, c.to.count(), type, ncclSum, group_, stream_);
      case Collective::Kind::reduce:
        return NCCL(ncclReduce, from, to, c.to.count(), type, ncclSum, c.owner, group_, stream_);
      case Collective::Kind::broadcast:
        return NCCL(ncclBroadcast, from, to, c.to.count(), type, c.owner, group_, stream_);
      case Collective::Kind::all_gather:
        return NCCL(ncclAllGather, from, to, c.from.count(), type, group_, stream_);
      case Collective::Kind::reduce_scatter:
        return NCCL(ncclReduceScatter, from, to, c.to.count(), type, ncclSum, group_, stream_);
    }
  }

  Watchdog& watchdog_;
  ncclComm_t group_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t mark_ = nullptr;
  bool under_way_ = false;
};

}  // namespace

bool nccl_installed() { return library() != nullptr; }

std::unique_ptr<Communicator> nccl_communicator(Communicator& hosts, Watchdog& watchdog) {
  return std::make_unique<NcclCommunicator>(hosts, watchdog);
}

#else

bool nccl_installed() { return false; }
std::unique_ptr<Communicator> nccl_communicator(Communicator&, Watchdog&) { return nullptr; }

#endif

}  // namespace pop::parallel::fast
