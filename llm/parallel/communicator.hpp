// A communicator joins some ranks, and carries out collectives: operations that all of them call,
// in the same order and with tensors of the same size. MPI is behind one kind, NCCL behind the
// other.
#pragma once

#include <algorithm>
#include <vector>

#include "common/tensor.hpp"

namespace pop::parallel {

struct Collective {
  enum class Kind { all_reduce, reduce, broadcast, all_gather, reduce_scatter } kind;
  Tensor to, from;  // dense; only the last two kinds have two tensors, which must not overlap
  int owner = 0;
};

class Communicator {
  using Kind = Collective::Kind;

 public:
  Communicator(int rank, int ranks) : rank_(rank), ranks_(ranks) {}
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  int rank() const { return rank_; }
  int ranks() const { return ranks_; }
  virtual std::string name() const = 0;

  // [region collectives]
  // These only start the job. Leave its tensors alone until wait().

  // Every rank gets the sum over the ranks; or only the owner does.
  void all_reduce(Tensor values) { count_and_start({Kind::all_reduce, values, values}); }
  void reduce(Tensor values, int owner) { count_and_start({Kind::reduce, values, values, owner}); }

  // Every rank gets the owner's values.
  void broadcast(Tensor all, int owner) { count_and_start({Kind::broadcast, all, all, owner}); }

  // Every rank gets each rank's part, in their order; or rank r gets part r of the sum.
  void all_gather(Tensor all, Tensor mine) { count_and_start({Kind::all_gather, all, mine}); }
  void reduce_scatter(Tensor mine, Tensor all) {
    count_and_start({Kind::reduce_scatter, mine, all});
  }

  // Work that comes after this sees the results. With NCCL the GPU waits, and the host goes on.
  virtual void wait() = 0;
  // [endregion]

  // By the average rank so far, if the data goes round a ring. The library may take another route.
  double bytes_sent() const { return bytes_sent_; }

  // Every rank's value of a plain type. It needs a communicator that takes tensors on the CPU.
  template <class Value>
  std::vector<Value> gather(Value mine) {
    std::vector<Value> all(ranks_);
    const int64_t size = sizeof mine;
    all_gather({all.data(), {ranks_ * size}, Type::byte, Device::cpu},
               {&mine, {size}, Type::byte, Device::cpu});
    wait();
    return all;
  }

 private:
  virtual void start(const Collective& collective) = 0;

  void count_and_start(const Collective& c) {
    expect(c.to.dense() && c.from.dense() && c.to.type == c.from.type,
           "a collective takes dense tensors of one type");
    const auto [part, all] = std::minmax({c.to.bytes(), c.from.bytes()});
    const bool in_parts = c.kind == Kind::all_gather || c.kind == Kind::reduce_scatter;
    expect(!in_parts || all == ranks_ * part, all, " bytes are not ", ranks_, " parts of ", part);
    const double laps = c.kind == Kind::all_reduce ? 2 : 1;
    bytes_sent_ += laps * all * (ranks_ - 1) / ranks_;
    if (all > 0) start(c);
  }

  int rank_, ranks_;
  double bytes_sent_ = 0;
};

}  // namespace pop::parallel
