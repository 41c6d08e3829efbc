# Compiles CUDA files with the host's C++ compiler, to run in tools/emulator.

include_guard(GLOBAL)

# The checker takes the place of three sanitizers: see tools/emulator/checker/hooks.cpp. Without
# optimisation, every access in the source is one in the program.
set(POP_EMULATED_FLAGS -DPOP_EMULATED -fno-strict-aliasing -Wno-unknown-pragmas)
set(POP_CHECKED_FLAGS -DPOP_CHECKED -O0 -gdwarf-4 -g1 -U_FORTIFY_SOURCE -fstack-protector-strong
    -fsanitize=thread,alignment,integer-divide-by-zero,float-cast-overflow,shift-exponent)
set(POP_CHECKED_FLAGS_GNU -fsanitize=bounds -fsanitize-coverage=trace-pc
    --param=tsan-distinguish-volatile=1 --param=tsan-instrument-func-entry-exit=0)
set(POP_CHECKED_FLAGS_Clang -fsanitize=array-bounds -fsanitize-coverage=bb,trace-pc,no-prune
    -Wno-pass-failed -mllvm -tsan-instrument-read-before-write
    -mllvm -tsan-distinguish-volatile -mllvm -tsan-instrument-func-entry-exit=0)

# A local variable that was never set then holds an absurd value, and not by luck a 0.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-ftrivial-auto-var-init=pattern POP_CAN_POISON_LOCALS)
if(POP_CAN_POISON_LOCALS)
  list(APPEND POP_CHECKED_FLAGS -ftrivial-auto-var-init=pattern)
endif()

add_subdirectory(${POP_ROOT}/tools/emulator ${POP_BUILD}/tools/emulator)

# pop_emulated_sources(TARGET checked|emulated|ladders FILE...) adds CUDA files to a library or a
# program. Their paths are relative to the current source folder.
function(pop_emulated_sources target flavour)
  set(flags ${POP_EMULATED_FLAGS} -DCUDA_API_PER_THREAD_DEFAULT_STREAM)  # as pop_flags tells nvcc
  if(flavour STREQUAL ladders)
    list(APPEND flags -DPOP_ARCH=900)
    target_link_libraries(${target} PRIVATE pop_emulator_extras)
  endif()
  if(NOT flavour STREQUAL emulated)
    string(REGEX MATCH "GNU|Clang" compiler ${CMAKE_CXX_COMPILER_ID})
    list(APPEND flags ${POP_CHECKED_FLAGS} ${POP_CHECKED_FLAGS_${compiler}})
  endif()

  foreach(file ${ARGN})
    get_filename_component(source ${file} ABSOLUTE)
    string(REPLACE "../" "up/" name ${file})
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${target}.rewritten/${name}.cpp)
    get_filename_component(folder ${output} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(OUTPUT ${output}
      COMMAND pop-rewrite ${source} ${output} ${POP_ROOT}
      DEPENDS pop-rewrite ${source}
      DEPFILE ${output}.d
      COMMENT "Rewriting ${file} for the emulator"
      VERBATIM)
    target_sources(${target} PRIVATE ${output})
    set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS "${flags}")
  endforeach()
  target_link_libraries(${target} PRIVATE pop_emulator)
endfunction()
