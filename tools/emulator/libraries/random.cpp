#include <emulator/random.h>

namespace pop_emulator::libraries {

uint4 philox(uint64_t seed, uint64_t sequence, uint64_t block) {
  const auto low = [](uint64_t x) { return static_cast<uint32_t>(x); };
  const auto high = [](uint64_t x) { return static_cast<uint32_t>(x >> 32); };
  uint4 counter = {low(block), high(block), low(sequence), high(sequence)};
  uint2 key = {low(seed), high(seed)};
  for (int round = 0; round < 10; ++round) {
    const uint64_t p = uint64_t{0xd2511f53} * counter.x, q = uint64_t{0xcd9e8d57} * counter.z;
    counter = {high(q) ^ counter.y ^ key.x, low(q), high(p) ^ counter.w ^ key.y, low(p)};
    key = {key.x + 0x9e3779b9, key.y + 0xbb67ae85};
  }
  return counter;
}

// By Box and Muller's method.
double2 normal_pair(double uniform, double other_uniform) {
  const double radius = sqrt(-2 * log(uniform)), angle = 2 * M_PI * other_uniform;
  return {radius * sin(angle), radius * cos(angle)};
}

// The counts share out the interval from 0 to 1, each by its probability. We go through them from
// the likeliest outwards, which takes about as many steps as the root of lambda.
unsigned poisson(double lambda, double uniform) {
  if (!(lambda > 0)) return 0;
  const double mode = floor(fmin(lambda, UINT_MAX));
  int sign;
  double above = exp(mode * log(lambda) - lambda - lgamma_r(mode + 1, &sign));
  double below = above * mode / lambda;
  for (int64_t i = 0; above + below > 1e-18; ++i) {
    const double up = mode + static_cast<double>(i), down = mode - 1 - static_cast<double>(i);
    if ((uniform -= above) <= 0) return static_cast<unsigned>(fmin(up, UINT_MAX));
    if ((uniform -= below) <= 0) return static_cast<unsigned>(down);
    above *= lambda / (up + 1);
    below *= fmax(down, 0) / lambda;
  }
  return static_cast<unsigned>(mode);  // it gets what rounding left over
}

}  // namespace pop_emulator::libraries
