// The discrete Fourier transform, of any size and rank.
#pragma once

#include <vector>

#include "tools/emulator/libraries/matrix.hpp"

namespace pop_emulator::libraries {

// In place, on a row-major array, without scaling. The sign is that of the exponent.
void fourier_transform(std::vector<Number>& data, const std::vector<int64_t>& sizes, int sign);

}  // namespace pop_emulator::libraries
