// The program as a learner meets it.
#include "common/support/testing/testing.hpp"

using namespace pop::testing;

TEST_CASE("with no GPU, bench counts the accesses of the tuned kernels") {
  check_emulated_bench("03_training_loop",
                       {"1 a warp per row", "2 online softmax", "3 wide loads", "4 row on chip",
                        "1 fused, wide loads", "2 CUDA graph"});
}
