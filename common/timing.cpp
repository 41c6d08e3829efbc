#include "common/timing.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "common/buffer.hpp"
#include "common/fast/peak_rate.hpp"
#include "common/support/profile.hpp"

namespace pop {

struct Limits {
  std::map<int64_t, double> bytes_per_second;  // by the size of the array
  double large_copy = 0, flops_per_second = 0;
};

namespace {

constexpr int fewest_runs = 3, most_runs = 31;
constexpr double enough_seconds = 0.15, mebibyte = 1 << 20;

Limits& limits_of(Context& context) {
  if (!context.limits) context.limits = std::make_shared<Limits>();
  return *context.limits;
}

// [region time_once]
double time_once(Context& context, const std::function<void()>& job) {
  if (context.on_gpu()) {
    // A launch returns at once, so the host's clock would time only the asking.
    const runtime::Event start = runtime::record_event();
    job();
    return runtime::milliseconds_between(start, runtime::record_event());
  }
  const double start = seconds_now();
  job();
  return 1e3 * (seconds_now() - start);
}
// [endregion]

}  // namespace

Timing measure(Context& context, const Work& work, const std::function<void()>& job) {
  expect(!context.emulated() && !context.predicted(), "only a real device can be measured");
  const int64_t twice_l2 = 2 * context.properties().l2_bytes;
  const bool flush = context.on_gpu() && work.bytes < twice_l2;
  const Buffer filler(context, "flushing the cache", {flush ? twice_l2 : 0}, Type::byte);

  // The first run loads code and faults pages in. That is lost in a CPU job of half a second.
  const double first = time_once(context, job);
  if (!context.on_gpu() && first > 500) return {first, 0, first};

  std::vector<double> times;
  const double deadline = seconds_now() + enough_seconds;
  while (times.size() < fewest_runs || (times.size() < most_runs && seconds_now() < deadline)) {
    zero(filler);
    if (!context.on_gpu()) pace_threads();
    times.push_back(time_once(context, job));
  }
  std::sort(times.begin(), times.end());
  const double median = times[times.size() / 2];
  return {median, (times[3 * times.size() / 4] - times[times.size() / 4]) / median, times[0]};
}

namespace {

double per_second(double amount, const Timing& timing) { return 1e3 * amount / timing.fastest; }

// Half of a job's bytes may be read and half written in their place, so the array is half as large.
int64_t array_for(const Context& context, double bytes) {
  const double most = context.on_gpu()
                          ? std::min(1024 * mebibyte, context.properties().memory_bytes / 16.0)
                          : 128 * mebibyte;
  return static_cast<int64_t>(std::clamp(bytes / 2, 1024.0, most));
}

double copying_rate(Context& context, int64_t bytes) {
  const Buffer from(context, "measuring bandwidth", {bytes}, Type::byte);
  const Buffer to(context, "measuring bandwidth", {bytes}, Type::byte);
  zero(from);
  return per_second(2.0 * bytes, measure(context, {2.0 * bytes}, [&] { copy(to, from); }));
}

// A GPU's memory is quicker if it need not turn from reading to writing, and a small job's writes
// are still in the L2 cache when it ends.
double one_way_rate(Context& context, int64_t bytes) {
  const Buffer array(context, "measuring bandwidth", {bytes}, Type::byte);
  const Work work{1.0 * bytes};
  const Timing writing = measure(context, work, [&] { zero(array); });
  const Timing reading = measure(context, work, [&] { runtime::read_at_peak(array.data, bytes); });
  return std::max(per_second(work.bytes, writing), per_second(work.bytes, reading));
}

double multiply_add_rate(Context& context) {
  if (!context.on_gpu()) return fast::multiply_add_at_peak();
  double flops = 0;
  const Timing timing =
      measure(context, {}, [&] { flops = runtime::multiply_add_at_peak(context.properties()); });
  return per_second(flops, timing);
}

// A limit only ever rises: whatever disturbs a measurement slows it down.
void measure_limits_again(Context& context, const Work& work) {
  Limits& limits = limits_of(context);
  limits.flops_per_second = std::max(limits.flops_per_second, multiply_add_rate(context));
  const int64_t array = array_for(context, work.bytes);
  double& limit = limits.bytes_per_second[array];
  limit = std::max(limit, context.on_gpu() ? std::max(copying_rate(context, array),
                                                      one_way_rate(context, 2 * array))
                                           : fast::move_bytes_at_peak(array));
}

double milliseconds_at_the_limits(Context& context, const Work& work) {
  double seconds = work.bytes > 0 ? work.bytes / bytes_per_second_limit(context, work.bytes) : 0;
  if (work.flops > 0) {
    const bool given = work.flops_limit > 0 && context.type() != Type::f32;
    const double doubled = context.settings().precision == Precision::fp8 ? 2 : 1;
    seconds = std::max(seconds, work.flops / (given ? doubled * work.flops_limit
                                                    : flops_per_second_limit(context)));
  }
  return 1e3 * seconds;
}

}  // namespace

double bytes_per_second_limit(Context& context, double bytes) {
  std::map<int64_t, double>& limits = limits_of(context).bytes_per_second;
  const int64_t array = array_for(context, bytes), largest = array_for(context, 1e18);
  double& limit = limits[array];
  if (limit > 0) return limit;
  if (!context.on_gpu()) return limit = fast::move_bytes_at_peak(array);

  // A GPU starts with a cold cache, so one large copy stands for jobs of every size.
  double& large_copy = limits_of(context).large_copy;
  if (large_copy == 0) large_copy = copying_rate(context, largest);
  return limit = large_copy;
}

double flops_per_second_limit(Context& context) {
  double& limit = limits_of(context).flops_per_second;
  return limit > 0 ? limit : limit = multiply_add_rate(context);
}

double share_of_limit(Context& context, const Work& work, const Timing& timing) {
  const auto share = [&] {
    return milliseconds_at_the_limits(context, work) / timing.milliseconds;
  };
  const auto beaten = [&] { return share() > 1 + timing.spread; };
  for (int again = 0; again < 3 && beaten(); ++again) measure_limits_again(context, work);
  return beaten() ? 0 : share();
}

}  // namespace pop
