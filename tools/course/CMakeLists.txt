# The exercise runner, the judges, and what an answer is linked with.
# No exercise is ever part of the build.

file(GLOB manifests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/checks
     checks/*/exercises.json)
list(TRANSFORM manifests REPLACE "/.*" "" OUTPUT_VARIABLE stages)
set(notes ${CMAKE_BINARY_DIR}/course)
file(MAKE_DIRECTORY ${notes})

set(nvcc "")
if(POP_HAS_CUDA)
  set(nvcc ${CMAKE_CUDA_COMPILER})
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND nvcc -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
endif()
configure_file(build.hpp.in pop_course_build.hpp @ONLY)

# It spends its time waiting for the compiler, and so is built for the shortest build.
file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp)
add_executable(pop-course EXCLUDE_FROM_ALL ${sources})
target_compile_options(pop-course PRIVATE -O0)
target_include_directories(pop-course PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
pop_optional(seccomp seccomp.h seccomp)
target_link_libraries(pop-course PRIVATE pop_runner pop_predict pop_seccomp)
set_target_properties(pop-course PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

set(record sh ${CMAKE_CURRENT_SOURCE_DIR}/record_link.sh)

# Like the runner, these are built for the shortest build.
function(pop_harness_settings target)
  target_compile_options(${target} PRIVATE -O0)
  target_include_directories(${target} SYSTEM PRIVATE ${POP_ROOT}/tools/emulator/include)
  target_link_libraries(${target} PRIVATE pop_flags)
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON RUNTIME_OUTPUT_DIRECTORY ${notes})
endfunction()

# The inputs are drawn without OpenMP. LLVM's writes a file as it starts, which an answer may not.
set(random ${POP_ROOT}/common/random.cpp)
set_source_files_properties(${random} PROPERTIES COMPILE_OPTIONS "-O2;-Wno-unknown-pragmas")
add_library(harness OBJECT harness/channel.cpp harness/check.cpp ${random})
add_library(harness_answer OBJECT harness/answer.cpp)
add_library(harness_judge OBJECT harness/diagnosis.cpp harness/judge.cpp)

# An answer's program, as yet without a check or an answer. The runner repeats its link with both.
add_executable(answer harness/observer_gpu.cpp)
add_executable(answer-checked harness/observer_emulator.cpp)
target_link_libraries(answer-checked PRIVATE pop_predict)
foreach(suffix "" -checked)
  target_link_libraries(answer${suffix} PRIVATE harness harness_answer pop_common${suffix})
  set_property(TARGET answer${suffix} PROPERTY CXX_LINKER_LAUNCHER
               ${record} ${notes}/answer${suffix}.link)
endforeach()
foreach(target harness harness_answer harness_judge answer answer-checked)
  pop_harness_settings(${target})
endforeach()

# A stage's judge has all its checks, compiled as one file, in which each specify() gets a name of
# its own.
function(pop_judge stage)
  foreach(check ${ARGN})
    get_filename_component(name ${check} NAME_WE)
    string(APPEND includes "#define specify specify_${name}\n"
           "namespace pop::course { void specify(Check&); }\n#include \"${check}\"\n#undef specify\n")
    string(APPEND calls "  if (name == \"${name}\") specify_${name}(check);\n")
  endforeach()
  configure_file(harness/checks.cpp.in ${stage}_checks.cpp @ONLY)
  add_executable(judge-${stage} ${CMAKE_CURRENT_BINARY_DIR}/${stage}_checks.cpp)
  pop_harness_settings(judge-${stage})
  target_link_libraries(judge-${stage} PRIVATE harness harness_judge pop_${stage}-checked)
  set_property(TARGET judge-${stage} PROPERTY CXX_LINKER_LAUNCHER
               sh ${CMAKE_CURRENT_SOURCE_DIR}/withhold.sh ${CMAKE_NM}
               ${record} ${notes}/judge-${stage}-checked.link)
endfunction()

foreach(stage ${stages})
  file(GLOB checks CONFIGURE_DEPENDS checks/${stage}/*.cpp)
  pop_judge(${stage} ${checks})
  add_library(${stage}_objects OBJECT ${checks})  # the answers' side, without the references
  pop_harness_settings(${stage}_objects)
  target_compile_options(${stage}_objects PRIVATE -Og)  # at -O0, g++ keeps code that nothing calls
  file(GENERATE OUTPUT ${notes}/${stage}.objects
       CONTENT "$<JOIN:$<TARGET_OBJECTS:${stage}_objects>,\n>\n")

  foreach(suffix "" -checked -emulated)  # for --mine
    set_property(TARGET ${stage}${suffix} PROPERTY CXX_LINKER_LAUNCHER
                 ${record} ${notes}/${stage}${suffix}.link)
  endforeach()
  foreach(suffix "" -checked)
    add_custom_target(${stage}_checks${suffix})
    add_dependencies(${stage}_checks${suffix} judge-${stage} ${stage}_objects answer${suffix}
                     answer-checked)
    add_dependencies(tests ${stage}_checks${suffix} pop-course pop_emulator_extras)
  endforeach()

  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS checks/${stage}/exercises.json)
  file(STRINGS checks/${stage}/exercises.json ids REGEX "^ *\"id\": ")
  list(TRANSFORM ids REPLACE ".*: \"(.*)\".*" "\\1")
  foreach(id ${ids})
    add_test(NAME ${stage}/exercise/${id} COMMAND pop-course prove ${id} --seed 1 --jobs 1)
    set_tests_properties(${stage}/exercise/${id} PROPERTIES ENVIRONMENT POP_ALREADY_BUILT=1
                         SKIP_RETURN_CODE 77 TIMEOUT 600)
  endforeach()
endforeach()

target_link_libraries(judge-06_llama PRIVATE pop_muon-checked)  # which an answer may not call

foreach(part learner instructor autograder confinement upgrade projects speed)
  pop_script_tests(course/${part} tools/course/tests/test_${part}.py)
  set_tests_properties(course/${part} PROPERTIES ENVIRONMENT POP_BUILD_DIR=${CMAKE_BINARY_DIR})
endforeach()
