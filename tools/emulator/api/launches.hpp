// Launches whose kernel is an address, and whose arguments are an array of addresses.
#pragma once

#include <vector>

#include "tools/emulator/runtime/tasks.hpp"

namespace pop_emulator {

// The kernel must not be null. Ends the program if its signature is unknown.
KernelTask kernel_task(const cudaLaunchConfig_t& config, const void* kernel, void** arguments);

std::vector<void*> addresses_of_arguments(const Launch& launch);
void apply_attribute(Launch& launch, cudaLaunchAttributeID id,
                     const cudaLaunchAttributeValue& value);

[[noreturn]] void not_covered(const char* feature);

}  // namespace pop_emulator
