// From --device, --kernels and --precision to the settings of a run.
#pragma once

#include <optional>
#include <string>

#include "common/context.hpp"
#include "common/support/cli/flags.hpp"
#include "common/support/process.hpp"

namespace pop {

struct DeviceFlags {
  std::string device = "auto", kernels, precision;
  std::optional<int> threads, max_architecture;
  Settings settings;

  void add_everyday(Flags& flags);
  void add_advanced(Flags& flags);
};

struct DeviceChoice {
  Settings settings;
  std::optional<Settings> gpu;  // of the fast path on the GPU or the emulator, if there is one
  std::string no_gpu;           // why no GPU could be used
};

// If kernels are to be emulated, this does not return: the process becomes the program's sibling,
// which was built against the emulator. A lesson turns to it also when there is no GPU.
DeviceChoice choose_device(const DeviceFlags& flags, Precision best, const std::string& command,
                           bool lesson, char** argv);

// The same command line, for the sibling that predicts a lesson's times. Empty if it is not built.
Words predicting_sibling(const DeviceFlags& flags, const std::string& command, char** argv);

std::string own_path();  // of this program's file

}  // namespace pop
