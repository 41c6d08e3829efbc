#include "common/support/pictures/losses.hpp"

#include <algorithm>
#include <numeric>

namespace pop {

double mean_of(const std::vector<double>& values, size_t first, size_t end) {
  return std::accumulate(values.data() + first, values.data() + end, 0.0) / (end - first);
}

Series smoothed(const Series& series, size_t most_points) {
  Series curve = {series.name, {}, {}};
  const size_t points = series.y.size(), group = (points + most_points - 1) / most_points;
  for (size_t first = 0; first < points; first += group) {
    const size_t end = std::min(first + group, points);
    curve.x.push_back(mean_of(series.x, first, end));
    curve.y.push_back(mean_of(series.y, first, end));
  }
  return curve;
}

std::string plot_losses(const std::string& against, std::vector<Series> curves,
                        std::optional<double> baseline, std::optional<double> floor) {
  double last = 1;
  for (const Series& curve : curves) last = curve.x.empty() ? last : std::max(last, curve.x.back());
  const auto level = [&](const char* name, std::optional<double> loss) {
    if (loss) curves.push_back({name, {0, last}, {*loss, *loss}, Line::dashed});
  };
  level("bigram baseline", baseline);
  level("floor", floor);
  return plot({against}, {"loss (nats per token)"}, curves);
}

}  // namespace pop
