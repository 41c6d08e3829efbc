// Compiles one answer, and links it as the build system last linked a program like it: with its
// check, or in front of a stage's libraries, where it takes the place of the shipped file.
#pragma once

#include <string>

#include "tools/course/catalogue.hpp"
#include "tools/emulator/runner/compile.hpp"

namespace pop::course {

using pop_emulator::Compiled;

enum class Flavour { checked, emulated, native };  // as in cmake/stage.cmake

bool has_nvcc();
bool has_gpu();

// Empty if this machine's GPU has what the exercise needs. Or else "it needs sm_80, and yours is
// sm_75".
std::string what_the_gpu_lacks(const Exercise& exercise);

// Has CMake build what the stage's checks, or its program alone, need. At most once for each.
void build_checks(const std::string& stage, Flavour flavour);
void build_program(const std::string& stage, Flavour flavour);
void build_whole_emulator();  // a link does so when it has to, unless it is confined
void assume_built();          // for the tests, which run side by side in one build folder

// Writes folder/answer.o. Messages and the checker's reports call the source by the exercise's
// name.
Compiled compile(const Exercise& exercise, const std::string& source, Flavour flavour,
                 const std::string& folder, double seconds);

// Writes folder/answer, from folder/answer.o. That program has no code of any stage.
struct Linked : Compiled {
  bool with_extras = false;  // of the emulator: 16-bit numbers, PTX, the rarer calls of the runtime
};
Linked link_answer(const Exercise& exercise, Flavour flavour, const std::string& folder);
Linked link_program(const std::string& stage, Flavour flavour, const Words& objects,
                    const std::string& program);

// These give paths.
std::string link_record(const std::string& program, Flavour flavour);  // new at every link
std::string judge_of(const std::string& stage);
std::string check_object(const Exercise& exercise);  // without the reference
Words stage_libraries(const std::string& stage, Flavour flavour);
Words libraries_of_the_judge(const std::string& stage);  // the stages' among them
Words shared_libraries(const std::string& stage);        // that the judge or an answer loads
Words code_beside_an_answer();                           // the harness, the emulator and common/
std::string emulator_extras();
Words link_inputs(const Exercise& exercise);  // all that link_answer() reads
Words headers_for_answers();  // the emulator's, common's, and the stages' but for tuned kernels

struct Symbol {
  enum Kind { undefined, local, weak, strong };
  std::string name;  // mangled
  Kind kind;
};
std::vector<Symbol> symbols_in(const Words& files);  // of objects and static libraries

}  // namespace pop::course
