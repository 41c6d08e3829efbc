// Plans and launches the persistent kernels. Their blocks wait for each other, so a launch never
// has more of them than the GPU can run at once.
#pragma once

#include <algorithm>

#include "02_lstm_cell/fast/lstm/all_steps.hpp"
#include "02_lstm_cell/fast/lstm/persistent_kernels.cuh"
#include "common/buffer.hpp"
#include "common/gpu/ptx.cuh"

namespace pop::fast {

template <class Tile, class Exchange>
class Persistent {
 public:
  static bool accepts(const Context& context, const LstmShape& shape) {
    if (!suits_tile(context, shape.width)) return false;
    const Plan plan = make_plan(context, shape.batch, shape.width);
    const int64_t at_once = int64_t{plan.teams} * plan.forward.rows;
    return shape.batch <= Exchange::most_launches * at_once;
  }

  static void forward(Context& context, const LstmTrace& trace, Tensor input,
                      const LstmWeights& weights) {
    multiply_all_inputs(context, trace, input, weights);
    Exchange::prepare(trace.hidden.slice(0, 1, trace.steps()));
    launch(context, persistent_forward_kernel<Tile, Exchange>, trace, &Plan::forward,
           trace.hidden.as<Element>(), trace.cell.floats(), trace.sums.floats(),
           weights.hidden.as<Element>());
  }

  static void backward(Context& context, const LstmGradients& d, const LstmTrace& trace,
                       Tensor input, const LstmWeights& weights) {
    const Scratch d_sums(context, trace.sums.shape, context.type());
    Exchange::prepare(d_sums);
    launch(context, persistent_backward_kernel<Tile, Exchange>, trace, &Plan::backward,
           d_sums.as<Element>(), d.state.hidden.floats(), d.state.cell.floats(),
           d.output.as<Element>(), trace.sums.floats(), trace.cell.floats(),
           weights.hidden.as<Element>());
    multiply_all_gradients(context, d, d_sums, trace, input, weights);
  }

 private:
  using Element = typename Tile::Element;
  static constexpr auto shared_bytes = TeamBlock<Tile, Exchange>::shared_bytes;

  struct Plan {
    int units, blocks, teams;  // units in a block, blocks in a team, teams in a launch
    Part forward, backward;
  };

  static bool suits_tile(const Context& context, int64_t width) {  // 8: pieces of 16 bytes
    return size_of(context.type()) == sizeof(Element) && width % 8 == 0 && width <= Tile::widest;
  }

  // [region plan]
  // As few rows to a team as will cover the batch. A plan without teams means: not on this GPU.
  static Plan make_plan(const Context& context, int64_t batch, int width) {
    const int units = Tile::units(width), blocks = (width + units - 1) / units;
    if (blocks > Exchange::most_blocks) return {};
    const auto kernel = reinterpret_cast<const void*>(persistent_forward_kernel<Tile, Exchange>);
    const int teams = Exchange::teams(context, kernel, blocks);
    if (teams == 0) return {};

    const int wanted =
        std::min<int64_t>({blocks_for(batch, teams), team_threads / units, Exchange::most_rows});
    for (int rows = wanted; rows > 0; --rows) {
      const Plan plan{units, blocks, teams, make_part<Tile>(rows, width, 4 * units, Tile::round),
                      make_part<Tile>(rows, 4 * width, units, 4 * Tile::round)};
      const int bytes = std::max(shared_bytes(plan.forward), shared_bytes(plan.backward));
      if (bytes <= context.properties().shared_bytes_per_block) return plan;
    }
    return {};
  }
  // [endregion]

  template <class Kernel, class... Pointers>
  static void launch(Context& context, Kernel* kernel, const LstmTrace& trace,
                     Part Plan::*direction, Pointers... pointers) {
    const Span span(context, "persistent kernel");
    expect(suits_tile(context, trace.width()), "this persistent LSTM cannot take a width of ",
           trace.width(), " in ", context.type());
    const int batch = trace.batch(), width = trace.width();
    const Plan plan = make_plan(context, batch, width);
    expect(plan.teams > 0, "this GPU has no room for a persistent LSTM of width ", width);
    const Part& part = plan.*direction;
    const size_t bytes = shared_bytes(part);
    allow_shared_bytes(kernel, context.properties().shared_bytes_per_block);

    cudaLaunchAttribute together = Exchange::together(plan.blocks);
    for (int row = 0; row < batch; row += plan.teams * part.rows) {
      const dim3 grid(plan.blocks, std::min<int>(plan.teams, blocks_for(batch - row, part.rows)));
      const cudaLaunchConfig_t config{grid, team_threads, bytes, cudaStreamPerThread, &together, 1};
      const Job job{trace.steps(), batch, width, plan.units, row, part};
      CUDA_CHECK(cudaLaunchKernelEx(&config, kernel, pointers..., job));
    }
  }
};

}  // namespace pop::fast
