// Curves of loss, which are noisy, and the levels to hold them against.
#pragma once

#include <optional>

#include "common/support/pictures/plots.hpp"

namespace pop {

double mean_of(const std::vector<double>& values, size_t first, size_t end);
Series smoothed(const Series& series, size_t most_points);  // each is the mean of some neighbours

std::string plot_losses(const std::string& against, std::vector<Series> curves,
                        std::optional<double> baseline, std::optional<double> floor);

}  // namespace pop
