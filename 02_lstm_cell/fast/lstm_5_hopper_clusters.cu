// Rung 5: a team becomes a cluster, whose blocks write straight into each other's shared memory.
// This is distributed shared memory: a step's results skip the L2 cache, and nobody polls for them.
#include "02_lstm_cell/fast/lstm/persistent.cuh"
#include "02_lstm_cell/fast/lstm/thread_tile.cuh"
#include "02_lstm_cell/versions.hpp"
#include "common/gpu/hopper.cuh"

namespace pop::fast {
namespace {

// How far it is from a place in this block's shared memory to the same place in another block's.
__device__ uint32_t distance_to_block(unsigned block, const void* shared) {
  uint32_t there;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(there)
      : "r"(shared_address(shared)), "r"(block));
  return there - shared_address(shared);
}

// Stores 16 bytes in another block, and counts them at its barrier. An `if` would become a branch,
// across which the compiler does not interleave work.
__device__ void deliver_if(bool condition, uint32_t address, float4 values, uint32_t barrier) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %6, 0;\n"
      "@p st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 "
      "[%0], {%2, %3, %4, %5}, [%1]; }" ::"r"(address),
      "r"(barrier), "f"(values.x), "f"(values.y), "f"(values.z), "f"(values.w),
      "r"(int{condition}));
}

// Even and odd steps have an inbox and a barrier each. Two are enough: a block can only be a step
// ahead of its team, since it needs everyone's results for the next.
class ClusterExchange {
 public:
  // With more rows, arithmetic takes longer than the exchange, and rung 3 has more SMs for it.
  static constexpr int most_blocks = 8, most_rows = 2, most_launches = 1;

  __host__ __device__ static int pieces(const Part& part) { return 2 * part.vector_pieces() + 1; }
  static void prepare(Tensor) {}

  static cudaLaunchAttribute together(int blocks) {
    cudaLaunchAttribute attribute{};
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {static_cast<unsigned>(blocks), 1, 1};
    return attribute;
  }

  // A cluster needs SMs that lie close together, so some of the GPU's stay unused.
  static int teams(const Context&, const void* kernel, int blocks) {
    if (blocks == 1) return 0;  // compute-sanitizer forbids these stores in a cluster of one
    cudaLaunchAttribute attribute = together(blocks);
    const cudaLaunchConfig_t launch{dim3(blocks), dim3(team_threads), 0, nullptr, &attribute, 1};
    int clusters = 0;
    const cudaError_t status = cudaOccupancyMaxActiveClusters(&clusters, kernel, &launch);
    if (status == cudaErrorInvalidClusterSize) {  // a MIG slice may have too few SMs
      cudaGetLastError();
      return 0;
    }
    CUDA_CHECK(status);
    return clusters;
  }

  __device__ ClusterExchange(const Part& part, const Place& me, uint4* shared)
      : part_(part), me_(me), shared_(shared) {
#pragma unroll
    for (int i = 0; i < most_blocks / 4; ++i) {
      const unsigned block = 4 * i + threadIdx.x % 4;
      routes_[i] = {me.active && block < gridDim.x, distance_to_block(block % gridDim.x, shared)};
    }
    if (threadIdx.x < 2) barriers()[threadIdx.x].init(1);
    fence_barrier_init();
    sync_cluster();
  }

  // [region exchange]
  // Four neighbouring lanes pool their values into one piece, and share out the deliveries.
  __device__ void send(float* to, int k, float value) const {
    const auto from = [&](int lane) { return __shfl_sync(all_lanes, value, lane, 4); };
    const float4 piece{from(0), from(1), from(2), from(3)};
    __syncwarp();  // a delivery also says that these lanes have read their partial sums
    const uint32_t place = shared_address(inbox() + me_.row * part_.vector_pitch) + 4 * (k & ~3);
    const uint32_t barrier = barriers()[step_ % 2].address();
#pragma unroll
    for (const Route& route : routes_) {
      deliver_if(route.used, place + route.distance, piece, barrier + route.distance);
    }
    if (me_.active) *to = value;  // for the large matmuls, after this kernel
  }

  template <int>
  __device__ const uint4* receive(const float*) {
    Barrier& barrier = barriers()[step_ % 2];
    if (threadIdx.x == team_threads - 1) barrier.arrive_and_expect(4 * me_.rows * part_.length);
    barrier.wait(step_ / 2 % 2);
    const uint4* const vectors = inbox();
    ++step_;
    return vectors;
  }
  // [endregion]

 private:
  __device__ Barrier* barriers() const { return reinterpret_cast<Barrier*>(shared_); }
  __device__ uint4* inbox() const { return shared_ + 1 + step_ % 2 * part_.vector_pieces(); }

  struct Route {
    bool used;
    uint32_t distance;
  };

  Route routes_[most_blocks / 4];
  Part part_;
  Place me_;
  uint4* shared_;
  unsigned step_ = 0;
};

using Rung = Persistent<ThreadTile, ClusterExchange>;

}  // namespace

bool persistent_clusters_accepts(const Context& context, const LstmShape& shape) {
  return context.hopper() && Rung::accepts(context, shape);
}

const Recurrence persistent_clusters{Rung::forward, Rung::backward};

}  // namespace pop::fast
