#include "06_llama/versions.hpp"
#include "tools/course/checks/06_llama/rotations.hpp"

void pop::course::specify(Check& check) {
  specify_rotations(check, cpu::rope_backward, gpu::rope_backward, "d_x");
}
