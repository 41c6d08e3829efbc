// Rung 5: the weights wait in shared memory. In rung 3 a block asks for a step's weights when it
// has finished the step before, and its loads of the input queue up behind them. But a small
// model's layer fits into the shared memory of all SMs together. So each block keeps a place for
// its own rows of the four matrices, and one more warp refills each place a whole layer ahead.
#include <climits>

#include "05_gpt_mini/fast/decode/whole_token.cuh"
#include "common/gpu/hopper.cuh"

namespace pop::fast {
namespace {

constexpr int chunk_bytes = 10 << 10;

// A block's rows are neighbours, so that they are one stretch of memory. A warp has at most one,
// and holds all of it: so the compiler drops the loops of multiply().
struct OwnRows {
  static constexpr bool short_rows = true;
  int begin, end;

  template <class Element>
  __device__ explicit OwnRows(const Matvec<Element>& p)
      : begin(min(static_cast<int>(blockIdx.x) * p.rows_per_block, p.outputs)),
        end(min(begin + p.rows_per_block, p.outputs)) {}

  __device__ int first() const {
    const int out = begin + warp_index();
    return out < end ? out : INT_MAX;
  }
  __device__ static int after(int) { return INT_MAX; }
};

// [region copier]
// One chunk at a time. If every SM asked for all its rows at once, the queues to memory would fill,
// and the blocks' exchanges would wait in them.
struct Copier {
  Barrier& landed;
  int chunks = 0;

  __device__ void copy(void* to, const void* from, int bytes) {
#pragma unroll 1
    for (int done = 0; done < bytes; done += chunk_bytes) {
      const int now = min(chunk_bytes, bytes - done);
      landed.arrive_and_expect(now);
      load_bytes(static_cast<char*>(to) + done, static_cast<const char*>(from) + done, now, landed);
      landed.wait(chunks++ % 2);
    }
  }
};
// [endregion]

template <class Element>
struct Place {
  const Matvec<Element>& matrix;
  Element* rows;  // in shared memory
  Barrier &full, &empty;

  __device__ Element* end() const { return rows + matrix.rows_per_block * matrix.inputs; }

  __device__ void fill(Copier& copier, int layer) const {
    const OwnRows own(matrix);
    empty.wait(1 - layer % 2);
    copier.copy(rows, matrix.of_layer(layer).row(own.begin),
                (own.end - own.begin) * matrix.inputs * int{sizeof(Element)});
    full.arrive();
  }

  // The same step as in the other rungs, on a matrix that seems to lie in shared memory.
  template <Step step>
  __device__ void take(Decode<Element> d, Matvec<Element> Decode<Element>::*which,
                       int layer) const {
    (d.*which).weight = rows - OwnRows(matrix).begin * matrix.inputs;
    (d.*which).layer_stride = 0;
    full.wait(layer % 2);
    take_step<step, OwnRows>(d, layer);
    __syncwarp();
    if (threadIdx.x % 32 == 0) empty.arrive();
  }
};

template <class Element>
__global__ void __launch_bounds__(decode_threads + 32)
    staged_kernel(const __grid_constant__ Decode<Element> d) {
  using D = Decode<Element>;
  extern __shared__ uint4 places[];
  __shared__ Barrier full[4], empty[4], landed;
  const Place<Element> qkv{d.qkv, reinterpret_cast<Element*>(places), full[0], empty[0]};
  const Place<Element> projection{d.projection, qkv.end(), full[1], empty[1]};
  const Place<Element> up{d.up, projection.end(), full[2], empty[2]};
  const Place<Element> down{d.down, up.end(), full[3], empty[3]};
  if (threadIdx.x == decode_threads) {
    for (int i = 0; i < 4; ++i) full[i].init(1), empty[i].init(decode_warps);
    landed.init(1);
    fence_barrier_init();
  }
  __syncthreads();

  // [region roles]
  if (threadIdx.x >= decode_threads) {
    Copier copier{landed};
#pragma unroll 1
    for (int layer = 0; layer < d.layers && threadIdx.x == decode_threads; ++layer) {
      qkv.fill(copier, layer), projection.fill(copier, layer);
      up.fill(copier, layer), down.fill(copier, layer);
    }
    return;
  }

  take_step<Step::embed>(d, 0);
  prefetch(d.mail, sizeof(float) * d.mail_count());
  for (int layer = 0; layer < d.layers; ++layer) {
    qkv.template take<Step::qkv>(d, &D::qkv, layer);
    if (layer + 1 < d.layers) prefetch_cache(d, layer + 1);
    take_step<Step::attention>(d, layer);
    projection.template take<Step::projection>(d, &D::projection, layer);
    up.template take<Step::up>(d, &D::up, layer);
    down.template take<Step::down>(d, &D::down, layer);
  }
  take_step<Step::head>(d, d.layers);
  // [endregion]
}

template <class Element>
void launch_staged(const Context& context, const Decode<Element>& decode) {
  Decode<Element> d = decode;
  int bytes = 0;
  for (Matvec<Element>* p : {&d.qkv, &d.projection, &d.up, &d.down}) {
    p->rows_per_block = blocks_for(p->outputs, context.properties().sm_count);
    bytes += p->rows_per_block * p->inputs * sizeof(Element);
  }
  allow_shared_bytes(staged_kernel<Element>, bytes);
  launch_cooperatively(context, staged_kernel<Element>, d, decode_threads + 32, bytes);
}

}  // namespace

std::unique_ptr<Decoder> decoder_staged(Context& context, const FusedGpt& model) {
  return ahead_of_host(
      token_decoder(context, model, launch_staged<float>, launch_staged<bf16>, launch_staged<f16>));
}

}  // namespace pop::fast
