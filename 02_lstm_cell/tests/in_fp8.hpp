// For the tests of operations that have a version in fp8.
#pragma once

#include <cmath>

#include "common/support/testing/relative_error.hpp"
#include "common/support/testing/testing.hpp"

namespace pop::testing {

using Results = std::vector<std::vector<float>>;

// Runs a job in bf16 and in fp8. Three bits of fraction are right to about 3%, and two bits to
// about 5%: too coarse to judge single elements, so each result is judged as a whole, by the error
// that its roundings should add up to. Far less than that would mean that fp8 was not used.
inline void check_in_fp8(const std::vector<double>& typical_errors,
                         const std::function<Results(Context&)>& job) {
  if (Context(settings(Kernels::fast)).architecture() < 89) skip("fp8 needs sm_89");
  Context fine(settings(Kernels::fast, Precision::bf16));
  Context coarse(settings(Kernels::fast, Precision::fp8));
  const Results expected = job(fine);
  Results actual;
  try {
    actual = job(coarse);
  } catch (const InputError& error) {
    if (coarse.properties().architecture != 89) throw;
    skip(error.what());  // its toolkit is too old
  }
  CHECK((job(coarse) == actual));

  for (size_t result = 0; result < expected.size(); ++result) {
    INFO("result ", result);
    const double error = relative_error(actual[result], expected[result]);
    const double typical = typical_errors.at(result);
    CHECK(error < 1.5 * typical + 1e-5);
    CHECK(error >= 0.2 * typical);
  }
}

}  // namespace pop::testing
