// The exchange between blocks that works on any GPU: through global memory. A step's results go to
// their place in the trace, and the other blocks of the team wait for them there.
#pragma once

#include "02_lstm_cell/fast/lstm/exchange.cuh"
#include "02_lstm_cell/fast/lstm/part.cuh"
#include "02_lstm_cell/versions.hpp"
#include "common/buffer.hpp"

namespace pop::fast {

class GlobalExchange {
 public:
  static constexpr int most_blocks = INT32_MAX, most_rows = INT32_MAX;  // in a team

  // A batch that is too large for the teams takes several launches. Past a few, its steps are
  // large enough to keep the GPU busy with ordinary matmuls.
  static constexpr int most_launches = 4;

  __host__ __device__ static int pieces(const Part& part) { return part.vector_pieces(); }
  static void prepare(Tensor vectors) { poison(vectors); }  // nothing has been sent yet

  // A block that had to queue for an SM would hang the rest of its team. With a cooperative launch,
  // the driver promises that all blocks of the grid run at once.
  static cudaLaunchAttribute together(int) {
    cudaLaunchAttribute attribute{};
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
    return attribute;
  }

  // How many teams the GPU can run at once, with one block to an SM.
  static int teams(const Context& context, const void*, int blocks) {
    int cooperative = 0;
    CUDA_CHECK(cudaDeviceGetAttribute(&cooperative, cudaDevAttrCooperativeLaunch,
                                      context.settings().gpu_index));
    return cooperative ? context.properties().sm_count / blocks : 0;
  }

  __device__ GlobalExchange(const Part& part, const Place& me, uint4* shared)
      : part_(part), me_(me), vectors_(shared) {}

  template <class Element>
  __device__ void send(Element* to, int, float value) const {
    fast::send(to, value, me_.active);
  }

  template <int InFlight, class Element>
  __device__ const uint4* receive(const Element* from) const {
    const int count = part_.length * sizeof(Element) / 16;
    for (int row = threadIdx.x / 32; row < me_.rows; row += team_threads / 32) {
      receive_row<InFlight>(vectors_ + row * part_.vector_pitch,
                            reinterpret_cast<const uint4*>(from) + row * count, count);
    }
    __syncthreads();
    return vectors_;
  }

 private:
  // [region receive]
  // A warp copies `count` pieces of 16 bytes into shared memory, as soon as they have been sent.
  // A lane asks for InFlight pieces before it looks at any, so that their trips overlap.
  template <int InFlight>
  __device__ static void receive_row(uint4* to, const uint4* from, int count) {
    for (int first = threadIdx.x % 32; first < count; first += 32 * InFlight) {
      uint4 pieces[InFlight] = {};
      uint32_t largest;
      do {
        for (int i = 0; i < InFlight; ++i) {
          if (first + 32 * i < count) pieces[i] = load_from_all(from + first + 32 * i);
        }
        largest = 0;
        for (const uint4& piece : pieces) {
          largest = max(largest, max(max(piece.x, piece.y), max(piece.z, piece.w)));
        }
      } while (largest == not_sent);

      for (int i = 0; i < InFlight; ++i) {
        if (first + 32 * i < count) to[first + 32 * i] = pieces[i];
      }
    }
  }
  // [endregion]

  Part part_;
  Place me_;
  uint4* vectors_;
};

}  // namespace pop::fast
