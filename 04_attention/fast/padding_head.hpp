// How one head is mended, on the CPU and on the GPU alike. padding.hpp says when and why.
//
// A team shares out the rows: a block's threads, or one CPU thread. It has a `size`, each member
// has a `rank`, and any() waits for all members and tells whether one of them said yes.
#pragma once

#include <cmath>

#include "04_attention/attention.hpp"
#include "common/gpu/elements.hpp"

namespace pop {

// One head of one sequence, and the arithmetic on its rows.
template <class Element>
struct MendedHead {
  AttentionSizes n;
  Heads<Element> q, k, v, out;
  AttentionOptions options;
  int64_t map = 0;  // the number of this head among those of all sequences

  MendedHead(Tensor output, const Qkv& qkv, const AttentionOptions& options)
      : n(sizes_of(qkv)),
        q(qkv.q),
        k(qkv.k, n.group),
        v(qkv.v, n.group),
        out(output),
        options(options) {}

  HOST_DEVICE Element* row(const Heads<Element>& x, int position) const {
    return x.row(map / n.heads, position, map % n.heads);
  }
  HOST_DEVICE DropoutMask mask() const {
    return options.dropout.mask(map / n.heads, static_cast<int>(map % n.heads));
  }
  HOST_DEVICE float dot(const Element* a, const Element* b) const {
    float sum = 0;
    for (int d = 0; d < n.head_size; ++d) sum += read(a + d) * read(b + d);
    return sum;
  }
  HOST_DEVICE float score(int i, int j) const { return n.scale * dot(row(q, i), row(k, j)); }

  // Whether a row's numbers are finite: all of them, or every `step`-th from `first` on.
  HOST_DEVICE bool finite(const Element* x, int first = 0, int step = 1) const {
    bool all = true;
    for (int d = first; d < n.head_size; d += step) all &= fabsf(read(x + d)) < INFINITY;
    return all;
  }
  HOST_DEVICE bool zero(const Element* x) const {
    for (int d = 0; d < n.head_size; ++d) {
      if (read(x + d) != 0) return false;
    }
    return true;
  }

  // to = the sum over t in [first, end) of weight(t) * x[t], without the terms whose weight is 0.
  // With `add`, that is added to it.
  template <class Weight>
  HOST_DEVICE void mix(Element* to, const Heads<Element>& x, int first, int end,
                       const Weight& weight, bool add = false) const {
    constexpr int slice = 32;  // so many sums stay in registers
    for (int start = 0; start < n.head_size; start += slice) {
      float sums[slice] = {};
      for (int t = first; t < end; ++t) {
        const float factor = weight(t);
        if (factor == 0) continue;
        const Element* from = row(x, t) + start;
        for (int d = 0; d < slice; ++d) {
          if (start + d < n.head_size) sums[d] += factor * read(from + d);
        }
      }
      for (int d = 0; d < slice; ++d) {
        if (start + d >= n.head_size) continue;
        write(to + start + d, add ? read(to + start + d) + sums[d] : sums[d]);
      }
    }
  }
};

template <class Element>
struct MendedOutputs : MendedHead<Element> {
  using Head = MendedHead<Element>;
  using Head::finite, Head::mask, Head::mix, Head::row, Head::score;
  using Head::Head, Head::k, Head::n, Head::options, Head::out, Head::q, Head::v;

  template <class Team>
  HOST_DEVICE void mend(const Team& team) const {
    if (!team.any(!finite(row(out, n.queries - 1), team.rank, team.size))) return;

    const DropoutMask dropout = mask();
    for (int i = team.rank; i < n.queries; i += team.size) {
      if (finite(row(out, i)) || !sees_only_finite(i)) continue;
      const int visible = options.visible(i, n.keys);
      float largest = -INFINITY, sum = 0;
      for (int j = 0; j < visible; ++j) largest = fmaxf(largest, score(i, j));
      for (int j = 0; j < visible; ++j) sum += expf(score(i, j) - largest);
      mix(row(out, i), v, 0, visible, [&](int j) {
        return expf(score(i, j) - largest) / sum * dropout.factor(dropout_element(i, j));
      });
    }
  }

  HOST_DEVICE bool sees_only_finite(int i) const {
    for (int j = options.visible(i, n.keys) - 1; j >= 0; --j) {
      if (!finite(row(q, i)) || !finite(row(k, j)) || !finite(row(v, j))) return false;
    }
    return true;
  }
};

template <class Element>
struct MendedGradients : MendedHead<Element> {
  using Head = MendedHead<Element>;
  using Head::dot, Head::finite, Head::mask, Head::mix, Head::row, Head::score, Head::zero;
  using Head::k, Head::n, Head::options, Head::out, Head::q, Head::v;

  int summed;  // how many heads share a d_k and a d_v
  Heads<Element> d_q, d_k, d_v, d_out;
  const float* saved;
  bool saved_whole;  // p itself, and not the logarithms of its rows' sums

  MendedGradients(const Qkv& d_qkv, Tensor d_output, Tensor output, Tensor saved, const Qkv& qkv,
                  const AttentionOptions& options)
      : Head(output, qkv, options),
        summed(d_qkv.q.size(2) / d_qkv.k.size(2)),
        d_q(d_qkv.q),
        d_k(d_qkv.k, summed),
        d_v(d_qkv.v, summed),
        d_out(d_output),
        saved(saved.floats()),
        saved_whole(saved.rank() == 4) {}

  // The first of the heads that share a d_k sees to them all.
  template <class Team>
  HOST_DEVICE void mend(const Team& team) const {
    if (this->map % summed != 0) return;
    const auto each_head = [&](const auto& visit) {
      for (MendedGradients head = *this; head.map < this->map + summed; ++head.map) visit(head);
    };

    bool spoiled = !finite(row(d_k, 0), team.rank, team.size);
    each_head([&](const MendedGradients& head) {
      spoiled |= !finite(head.row(d_q, n.queries - 1), team.rank, team.size);
    });
    if (!team.any(spoiled)) return;

    // If a real token has a NaN, the run has diverged, and mending would only take time.
    bool diverged = false;
    each_head([&](const MendedGradients& head) {
      for (int i = team.rank; i < n.queries; i += team.size) {
        diverged |=
            !head.is_padding(i) && !(finite(head.row(out, i)) && finite(head.row(d_out, i)));
      }
    });
    if (team.any(diverged)) return;
    each_head([&](const MendedGradients& head) { head.redo(team, head.map > this->map); });
  }

  template <class Team>
  HOST_DEVICE void redo(const Team& team, bool add) const {
    const DropoutMask dropout = mask();
    const auto kept = [&](int i, int j) { return dropout.factor(dropout_element(i, j)); };
    const auto d_score = [&](int i, int j) {
      if (is_padding(i)) return 0.0f;
      const float d_p = kept(i, j) * dot(row(d_out, i), row(v, j));
      return n.scale * p(i, j) * (d_p - dot(row(d_out, i), row(out, i)));
    };
    for (int i = team.rank; i < n.queries; i += team.size) {
      mix(row(d_q, i), k, 0, options.visible(i, n.keys), [&](int j) { return d_score(i, j); });
    }
    for (int j = team.rank; j < n.keys; j += team.size) {
      const int first = options.first_to_see(j);
      mix(
          row(d_k, j), q, first, n.queries, [&](int i) { return d_score(i, j); }, add);
      mix(
          row(d_v, j), d_out, first, n.queries,
          [&](int i) { return is_padding(i) ? 0 : p(i, j) * kept(i, j); }, add);
    }
  }

  HOST_DEVICE bool is_padding(int i) const { return zero(row(d_out, i)); }
  HOST_DEVICE float p(int i, int j) const {
    const int64_t query = this->map * n.queries + i;
    return saved_whole ? saved[query * n.keys + j] : expf(score(i, j) - saved[query]);
  }
};

}  // namespace pop
