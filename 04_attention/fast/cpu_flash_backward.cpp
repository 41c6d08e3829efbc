// A thread owns a whole head, so one walk over its pairs can add to d_q, d_k and d_v alike.
#include <cstring>
#include <utility>

#include "04_attention/fast/cpu_vectors.hpp"
#include "04_attention/versions.hpp"

namespace pop::fast {
namespace {

using namespace vectors;

// d_k and d_v sum over the queries, so for them the lanes hold a piece of a head instead.
class HeadBackward {
 public:
  static int pieces_of(const AttentionSizes& n) { return (n.head_size + lanes - 1) / lanes; }
  static int64_t vectors_needed(const AttentionSizes& n) {
    return 4 * n.head_size + 2 * int64_t{pieces_of(n)} * (lanes + n.keys);
  }

  HeadBackward(const Qkv& qkv, Tensor d_out, Tensor out, const AttentionSizes& n, Vector* room)
      : q_(qkv.q),
        k_(qkv.k, n.group),
        v_(qkv.v, n.group),
        d_out_(d_out),
        out_(out),
        n_(n),
        pieces_(pieces_of(n)) {
    const auto take = [&room](int64_t count) { return std::exchange(room, room + count); };
    queries_ = take(n.head_size), d_queries_ = take(n.head_size);
    outs_ = take(n.head_size), d_outs_ = take(n.head_size);
    query_pieces_ = take(pieces_ * lanes), d_out_pieces_ = take(pieces_ * lanes);
    d_keys_ = take(pieces_ * n.keys), d_values_ = take(pieces_ * n.keys);
    std::fill(query_pieces_, room, Vector{});
  }

  // Writes the block's d_q, and adds its share to the head's d_k and d_v.
  void add(const Heads<float>& d_q, const QueryBlock& block, const float* log_sums) {
    const int head_size = n_.head_size;
    block.load(queries_, q_, n_.scale);
    block.load(outs_, out_, 1);
    block.load(d_outs_, d_out_, 1);
    load_pieces(query_pieces_, q_, block);
    load_pieces(d_out_pieces_, d_out_, block);
    std::fill_n(d_queries_, head_size, Vector{});
    Vector log_sum = {}, mean = {};
    for (int l = 0; l < block.count; ++l) log_sum[l] = log_sums[block.first + l];
    for (int d = 0; d < head_size; ++d) mean += d_outs_[d] * outs_[d];

    for (int first_key = 0; first_key < block.end_of_keys; first_key += key_tile) {
      const int keys = std::min(key_tile, block.end_of_keys - first_key);
      Vector p[key_tile], d_s[key_tile];
      std::fill_n(p, keys, Vector{});
      std::fill_n(d_s, keys, Vector{});
      add_matmul(p, keys, block.rows(k_, first_key), queries_, head_size);
      add_matmul(d_s, keys, block.rows(v_, first_key), d_outs_, head_size);
      for (int j = 0; j < keys; ++j) p[j] = block.hide(p[j] - log_sum, first_key + j);
      exponentiate(p, keys);
      for (int j = 0; j < keys; ++j) {
        const Vector kept = block.mask.threshold > 0 ? block.dropout(first_key + j) : Vector{} + 1;
        d_s[j] = n_.scale * p[j] * (kept * d_s[j] - mean);
        p[j] *= kept;
      }

      add_matmul(d_queries_, head_size, block.columns(k_, first_key), d_s, keys);
      for (int64_t piece = 0; piece < pieces_; ++piece) {
        const int64_t to = piece * n_.keys + first_key, from = piece * lanes;
        add_matmul(d_keys_ + to, keys, scalars(d_s), query_pieces_ + from, block.count);
        add_matmul(d_values_ + to, keys, scalars(p), d_out_pieces_ + from, block.count);
      }
    }
    block.store(d_q, d_queries_);
  }

  void finish(const Qkv& d_qkv, int64_t sequence, int64_t head) const {
    store_pieces(Heads<float>(d_qkv.k), d_keys_, sequence, head);
    store_pieces(Heads<float>(d_qkv.v), d_values_, sequence, head);
  }

 private:
  static Scalars scalars(const Vector* rows) {
    return {reinterpret_cast<const float*>(rows), lanes, 1};
  }

  // Copies one piece of a head. A whole one, whose size the compiler knows, takes one instruction.
  void copy_piece(void* to, const void* from, int64_t piece) const {
    const int64_t left = n_.head_size - piece * lanes;
    left >= lanes ? std::memcpy(to, from, sizeof(Vector))
                  : std::memcpy(to, from, left * sizeof(float));
  }

  void load_pieces(Vector* to, const Heads<const float>& x, const QueryBlock& block) const {
    for (int l = 0; l < block.count; ++l) {
      const float* row = x.row(block.sequence, block.first + l, block.head);
      for (int64_t p = 0; p < pieces_; ++p) copy_piece(to + p * lanes + l, row + p * lanes, p);
    }
  }

  void store_pieces(const Heads<float>& x, const Vector* from, int64_t sequence,
                    int64_t head) const {
    for (int j = 0; j < n_.keys; ++j) {
      float* row = x.row(sequence, j, head);
      for (int64_t p = 0; p < pieces_; ++p) copy_piece(row + p * lanes, from + p * n_.keys + j, p);
    }
  }

  Heads<const float> q_, k_, v_, d_out_, out_;
  AttentionSizes n_;
  int64_t pieces_;
  Vector *queries_, *d_queries_, *outs_, *d_outs_;  // [head size], a query in each lane
  Vector *query_pieces_, *d_out_pieces_;            // [pieces, queries of the block]
  Vector *d_keys_, *d_values_;                      // [pieces, keys]
};

}  // namespace

void cpu_flash_attention_backward(Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out,
                                  Tensor saved, const Qkv& qkv, const AttentionOptions& options) {
  const AttentionSizes n = sizes_of(qkv);
  const int64_t maps = int64_t{n.batch} * n.heads;
  const int workers = workers_for(n, maps);
  const Scratch rooms(context, {workers, HeadBackward::vectors_needed(n), lanes});

#pragma omp parallel for num_threads(workers) schedule(static)
  for (int worker = 0; worker < workers; ++worker) {
    for (int64_t map = maps * worker / workers; map < maps * (worker + 1) / workers; ++map) {
      HeadBackward head(qkv, d_out, out, n, rooms[worker].as<Vector>());
      for (int first = 0; first < n.queries; first += lanes) {
        head.add(Heads<float>(d_qkv.q), QueryBlock(n, options, map, first),
                 saved.as<float>() + map * n.queries);
      }
      head.finish(d_qkv, map / n.heads, map % n.heads);
    }
  }
}

}  // namespace pop::fast
