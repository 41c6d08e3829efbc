// The persistent kernels: one launch runs all steps. Weights, cell and the cell's gradient stay in
// registers from the first step to the last, and only one vector a step passes between blocks.
#pragma once

#include "02_lstm_cell/fast/lstm/exchange.cuh"
#include "02_lstm_cell/fast/lstm/team_block.cuh"
#include "02_lstm_cell/fast/lstm/unit.hpp"

namespace pop::fast {

constexpr int steps_ahead = 4;  // how early a step's memory is called into the L2 cache

template <class Element>
__device__ void prefetch_gates(const Element* first, int width) {
  for (int gate = 0; gate < 4; ++gate) prefetch_to_l2(first + gate * width);
}

// [region forward]
// A block's outputs are the four sums of each of its units. It needs the whole hidden state for
// them, so each step begins by receiving what the team sent at the end of the step before.
template <class Tile, class Exchange, class Element = typename Tile::Element>
__global__ void __launch_bounds__(team_threads, 1)
    persistent_forward_kernel(Element* hidden, float* cell, float* sums, const Element* weights,
                              Job job) {
  const Place me(job);
  const int width = job.width, my_unit = me.first_unit + me.unit;
  const int64_t step = int64_t{job.batch} * width;  // elements from one state to the next
  const Element* const teams_hidden = hidden + int64_t{me.first_row} * width;
  TeamBlock<Tile, Exchange> block(job.part, me, [&](int output, int k) {
    const int unit = me.first_unit + output / 4, gate = output % 4;
    return unit < width && k < width ? weights[(k * 4 + gate) * width + unit] : Element(0.0f);
  });

  float c = me.active ? cell[me.at] : 0.0f;
  const float h = me.active ? static_cast<float>(hidden[me.at]) : 0.0f;
  __syncwarp();  // in bf16, a lane also stores its neighbour's number
  block.exchange.send(hidden + me.at, my_unit, h);
  for (int64_t t = 0; t < job.steps; ++t) {
    float* const my_sums = sums + 4 * t * step + me.first_gate;
    const int64_t after = (t + 1) * step + me.at;
    PerGate total = me.active ? load_gates(my_sums, width) : PerGate{};  // x Wx + b
    if (me.active && t + steps_ahead < job.steps) {
      prefetch_gates(my_sums + 4 * steps_ahead * step, width);
      prefetch_to_l2(hidden + after + steps_ahead * step);
    }

    block.template multiply<2>(teams_hidden + t * step);
    if (me.active) total += block.template total<PerGate, Tile::round>();

    const UnitStep unit(total, c);
    block.exchange.send(hidden + after, my_unit, unit.hidden());  // first: the team waits for it
    c = unit.cell;
    if (me.active) {
      cell[after] = c;
      store_gates(my_sums, width, total);
    }
  }
  block.exchange.template receive<2>(teams_hidden +
                                     job.steps * step);  // others may still write here
}
// [endregion]

// A block's outputs are d_hidden of its units, for which it needs all of the team's d_sums.
template <class Tile, class Exchange, class Element = typename Tile::Element>
__global__ void __launch_bounds__(team_threads, 1)
    persistent_backward_kernel(Element* d_sums, float* d_hidden, float* d_cell,
                               const Element* d_output, const float* sums, const float* cell,
                               const Element* weights, Job job) {
  const Place me(job);
  const int width = job.width, my_unit = me.first_unit + me.unit;
  const int64_t step = int64_t{job.batch} * width;
  TeamBlock<Tile, Exchange> block(job.part, me, [&](int output, int k) {
    const int unit = me.first_unit + output;
    return unit < width && k < 4 * width ? weights[unit * 4 * width + k] : Element(0.0f);
  });

  struct Saved {
    PerGate sums;
    float cell_before;
    Element d_output;
  };
  const auto load = [&](int64_t t) -> Saved {
    if (!me.active || t < 0) return {};
    const int64_t at = t * step + me.at, first = 4 * t * step + me.first_gate;
    if (t >= steps_ahead) {
      prefetch_gates(sums + first - 4 * steps_ahead * step, width);
      prefetch_gates(d_sums + first - 4 * steps_ahead * step, width);
      prefetch_to_l2(cell + at - steps_ahead * step);
      prefetch_to_l2(d_output + at - steps_ahead * step);
    }
    return {load_gates(sums + first, width), cell[at], d_output[at]};
  };

  float dh = me.active ? d_hidden[me.at] : 0.0f, dc = me.active ? d_cell[me.at] : 0.0f;
  const auto pass_back = [&](int64_t t) {  // dh = d_sums[t] Whᵀ
    block.template multiply<8>(d_sums + 4 * (t * step + int64_t{me.first_row} * width));
    if (me.active) dh = block.template total<float, 4 * Tile::round>();
  };

  Saved saved = load(job.steps - 1);
  for (int64_t t = job.steps - 1; t >= 0; --t) {
    // This step's gates need no gradient, so they are worked out while the last d_sums travel.
    const UnitStep unit(saved.sums, saved.cell_before);
    const float from_above = saved.d_output;
    saved = load(t - 1);
    if (t + 1 < job.steps) pass_back(t + 1);

    const PerGate d = unit.backward(dc, from_above + dh);
    Element* const first = d_sums + 4 * t * step + me.first_gate;
    block.exchange.send(first, my_unit, d.i);
    block.exchange.send(first + width, width + my_unit, d.f);
    block.exchange.send(first + 2 * width, 2 * width + my_unit, d.g);
    block.exchange.send(first + 3 * width, 3 * width + my_unit, d.o);
  }
  pass_back(0);
  if (me.active) {
    d_hidden[me.at] = dh;
    d_cell[me.at] = dc;
  }
}

}  // namespace pop::fast
