// Compiles one answer, and links it as the build system last linked its stage.
// An object that stands before the stages' libraries takes the place of theirs with the same names.
#pragma once

#include <string>

#include "tools/course/catalogue.hpp"
#include "tools/emulator/runner/compile.hpp"

namespace pop::course {

using pop_emulator::Compiled;

enum class Flavour { checked, emulated, native };  // as in cmake/stage.cmake

bool has_nvcc();
bool has_card();

// Has CMake build what the stage's checks, or its program alone, need. At most once for each.
void build_checks(const std::string& stage, Flavour flavour);
void build_program(const std::string& stage, Flavour flavour);
void assume_built();  // for the tests, which run side by side in one build folder

// Writes folder/answer.o. Messages and the checker's reports call the source by the exercise's
// name.
Compiled compile(const Exercise& exercise, const std::string& source, Flavour flavour,
                 const std::string& folder, double seconds);

// Writes folder/check, from folder/answer.o.
Compiled link_check(const Exercise& exercise, Flavour flavour, const std::string& folder);
Compiled link_program(const std::string& stage, Flavour flavour, const Words& objects,
                      const std::string& program);

std::string link_record(const std::string& stage, Flavour flavour);  // a path; new at every link
Words stage_libraries(const std::string& stage, Flavour flavour);

// The functions that objects or libraries define, and those that they call but do not define.
Words functions_defined(const Words& files);
Words functions_called(const std::string& object);

}  // namespace pop::course
