// The program as a learner meets it.
#include "common/support/testing/testing.hpp"

using namespace pop::testing;

TEST_CASE("with no GPU, bench counts the accesses of the tuned kernels") {
  check_emulated_bench("05_gpt_mini",
                       {"2 rows in registers", "3 four rows at once", "3 GELU in the matmul",
                        "4 in fp8", "1 kernels for one token", "2 one launch", "3 no barriers"},
                       {"--precision", "fp8"});
}
