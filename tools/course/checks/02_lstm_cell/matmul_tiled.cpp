#include "02_lstm_cell/versions.hpp"
#include "tools/course/checks/02_lstm_cell/matmuls.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) { specify_matmul(check, gpu::matmul_tiled, true); }
