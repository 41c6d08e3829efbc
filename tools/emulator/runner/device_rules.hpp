// To a C++ compiler, host and device are one. This finds what nvcc would refuse for that reason,
// by following the calls from each kernel in the checked object. It keeps quiet when in doubt.
#pragma once

#include "tools/emulator/runner/architecture.hpp"
#include "tools/emulator/runner/messages.hpp"
#include "tools/emulator/runner/source_files.hpp"

namespace pop_emulator {

// `lacking` are features that the imitated GPU has not: each is a breach if a kernel reaches it.
Breaches check_device_rules(const std::string& object, const SourceFiles& sources,
                            const std::vector<Need>& lacking, const CompileSettings& settings);

// An error among them makes it fail.
Compiled with_breaches(Compiled compiled, const Breaches& breaches, const std::string& root);

}  // namespace pop_emulator
