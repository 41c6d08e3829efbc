# Compilers and their flags.

option(POP_CUDA "Build the GPU code if nvcc is found" ON)
option(POP_EMULATOR "Build the programs that run kernels without a GPU" ${POP_ON_ITS_OWN})
option(POP_WERROR "Treat compiler warnings as errors" OFF)
# On Arm, -march=native may choose SVE, which a Mac's virtual machine lists but cannot run. There
# fast/ wants only one extension, the dot products of bytes. Apple's compiler has it on by default.
set(pop_cpu_flags "")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64|i.86)$")
  set(pop_cpu_flags -march=native)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64 AND EXISTS /proc/cpuinfo)
  file(READ /proc/cpuinfo pop_cpu_features)
  if(pop_cpu_features MATCHES " asimddp")
    set(pop_cpu_flags -march=armv8.2-a+dotprod)
  endif()
endif()
set(POP_CPU_FLAGS "${pop_cpu_flags}" CACHE STRING "Instruction set of the tuned CPU code in fast/")

if(POP_ON_ITS_OWN AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(${CMAKE_CURRENT_LIST_DIR}/cuda.cmake)

# What every target of ours is compiled with. Each host thread has a default stream of its own,
# which a CUDA graph can record: so a plain `kernel<<<grid, block>>>` needs no stream argument.
add_library(pop_flags INTERFACE)
target_include_directories(pop_flags INTERFACE $<BUILD_INTERFACE:${POP_ROOT}>)
target_compile_features(pop_flags INTERFACE cxx_std_17)
target_compile_options(pop_flags INTERFACE
  "$<$<COMPILE_LANGUAGE:CUDA>:--default-stream=per-thread>"
  "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<NOT:$<CONFIG:Debug>>>:-lineinfo>")  # -G includes it
function(pop_warnings language)
  if(POP_ON_ITS_OWN)
    target_compile_options(pop_flags INTERFACE
      "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:${language}>:${ARGN}>>")
  endif()
endfunction()
pop_warnings(CXX -Wall -Wextra)
pop_warnings(CUDA -Xcompiler=-Wall)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)  # "omp simd" is only a wish, and members left out are 0
  pop_warnings(CXX -Wno-pass-failed -Wno-missing-field-initializers)
endif()
if(POP_WERROR)
  pop_warnings(CXX -Werror)
  pop_warnings(CUDA --Werror=all-warnings -Xcompiler=-Werror)
endif()
