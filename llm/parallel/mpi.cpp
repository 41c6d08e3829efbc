// MPI's calls are not checked here: by default, one that fails prints why and ends all ranks.
#include "llm/parallel/libraries.hpp"

#ifdef POP_HAS_MPI

#include <mpi.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <deque>
#include <thread>

#include "common/buffer.hpp"
#include "common/support/profile.hpp"

namespace pop::parallel {
namespace {

// MPI_Wait would keep a core busy, which the rank that we wait for may need.
bool completes(MPI_Request& request, double seconds = INFINITY) {
  constexpr double seconds_to_stay_awake = 0.05;
  const double start = seconds_now();
  for (int done = 0;;) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    const double waited = seconds_now() - start;
    if (done || waited > seconds) return done;
    if (waited < seconds_to_stay_awake) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }
}

class MpiCommunicator : public Communicator {
 public:
  MpiCommunicator(int rank, int ranks, MPI_Comm group, Watchdog& watchdog)
      : Communicator(rank, ranks), group_(group), watchdog_(watchdog) {}
  ~MpiCommunicator() override { MPI_Comm_free(&group_); }

  std::string name() const override { return "MPI"; }
  void wait() override { finish_all_but(0); }

 private:
  // MPI takes memory for each collective under way, and moves them along only while it is called.
  static constexpr size_t most_under_way = 3;

  void start(const Collective& c) override {
    if (c.to.device == Device::gpu) return through_the_host(c);
    finish_all_but(most_under_way - 1);
    under_way_.push_back(request(c));
  }

  // [region start]
  MPI_Request request(const Collective& c) {
    expect(std::max(c.to.count(), c.from.count()) <= INT_MAX, "too many values for one collective");
    expect(c.to.type == Type::f32 || c.to.type == Type::byte, "MPI cannot take ", c.to.type);
    const MPI_Datatype type = c.to.type == Type::f32 ? MPI_FLOAT : MPI_BYTE;
    const int count = std::min(c.to.count(), c.from.count());
    void *to = c.to.data, *from = c.from.data;
    MPI_Request request = MPI_REQUEST_NULL;
    switch (c.kind) {
      case Collective::Kind::all_reduce:
        MPI_Iallreduce(MPI_IN_PLACE, to, count, type, MPI_SUM, group_, &request);
        break;
      case Collective::Kind::reduce:
        rank() == c.owner ? from = MPI_IN_PLACE : to = nullptr;
        MPI_Ireduce(from, to, count, type, MPI_SUM, c.owner, group_, &request);
        break;
      case Collective::Kind::broadcast:
        MPI_Ibcast(to, count, type, c.owner, group_, &request);
        break;
      case Collective::Kind::all_gather:
        MPI_Iallgather(from, count, type, to, count, type, group_, &request);
        break;
      case Collective::Kind::reduce_scatter:
        MPI_Ireduce_scatter_block(from, to, count, type, MPI_SUM, group_, &request);
        break;
    }
    return request;
  }
  // [endregion]

  void through_the_host(const Collective& c) {
    const bool in_place = c.to.data == c.from.data;
    const std::vector<float> from = download(c.from), to(in_place ? 0 : c.to.count());
    const std::vector<float>& result = in_place ? from : to;
    under_way_.push_back(request({c.kind, view(result), view(from), c.owner}));
    wait();
    if (c.to.type == Type::f32) return copy(c.to, view(result));

    copy(c.to, upload(Context(), result, c.to.shape, c.to.type));  // rounded on the host
  }

  void finish_all_but(size_t count) {
    for (; under_way_.size() > count; under_way_.pop_front()) {
      watchdog_.guard([&] { completes(under_way_.front()); });
    }
  }

  MPI_Comm group_;
  Watchdog& watchdog_;
  std::deque<MPI_Request> under_way_;
};

class World : public Mpi {
 public:
  // Communicators number their ranks as the launcher does, even if MPI_COMM_WORLD has another
  // order.
  World(int rank, Watchdog& watchdog) : watchdog_(watchdog), rank_(rank) {
    int granted = 0;  // we have other threads, but only this one calls MPI
    watchdog.guard([&] { MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted); });
    if (granted < MPI_THREAD_FUNNELED) {
      throw std::runtime_error("this MPI allows no threads: use one that was built with them");
    }
    watchdog.guard([&] { MPI_Comm_dup(MPI_COMM_WORLD, &errors_); });
  }
  ~World() override { watchdog_.guard(MPI_Finalize); }

  std::unique_ptr<Communicator> communicator(int ranks) override {
    const bool inside = rank_ < ranks;
    MPI_Comm group = MPI_COMM_NULL;
    watchdog_.guard(
        [&] { MPI_Comm_split(MPI_COMM_WORLD, inside ? 0 : MPI_UNDEFINED, rank_, &group); });
    return inside ? std::make_unique<MpiCommunicator>(rank_, ranks, group, watchdog_) : nullptr;
  }

  bool all_failed(double seconds) override {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(errors_, &request);
    return completes(request, seconds);
  }

  void abort(int status) override {
    watchdog_.guard([&] { MPI_Abort(MPI_COMM_WORLD, status); });
  }

  static int ranks() {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return ranks;
  }

 private:
  Watchdog& watchdog_;
  int rank_;
  MPI_Comm errors_ = MPI_COMM_NULL;  // apart from the collectives that healthy ranks are in
};

}  // namespace

bool built_with_mpi() { return true; }

std::unique_ptr<Mpi> start_mpi(const Place& place, Watchdog& watchdog) {
  auto world = std::make_unique<World>(place.rank, watchdog);
  if (World::ranks() == place.ranks) return world;
  throw std::runtime_error(
      concat("the launcher started ", place.ranks, " ranks, and MPI has found ", World::ranks(),
             ": use the mpirun of the MPI that this was built with, or srun --mpi=pmix"));
}

}  // namespace pop::parallel

#else

namespace pop::parallel {

bool built_with_mpi() { return false; }
std::unique_ptr<Mpi> start_mpi(const Place&, Watchdog&) { return nullptr; }

}  // namespace pop::parallel

#endif
