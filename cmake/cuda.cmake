# Finds the CUDA Toolkit, and decides which GPUs to compile for. Sets POP_HAS_CUDA, and
# POP_HAS_HOPPER if sm_90 is among them.

# Stops with both versions and the way out, where CMake would print pages of its own test's output.
function(pop_check_toolkit nvcc)
  execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE toolkit ERROR_QUIET)
  if(NOT toolkit MATCHES "release ([0-9]+\\.[0-9]+)")
    return()  # some other CUDA compiler
  endif()
  set(toolkit ${CMAKE_MATCH_1})
  set(or_without "do without a GPU: -DPOP_CUDA=OFF, which ./course takes in POP_CMAKE_OPTIONS")
  if(toolkit VERSION_LESS 12)
    unset(POP_NVCC CACHE)
    message(FATAL_ERROR "CUDA Toolkit ${toolkit} (${nvcc}) is older than 12. Install 12 or 13, and "
            "name its nvcc in CUDACXX. Or ${or_without}")
  endif()

  separate_arguments(flags UNIX_COMMAND "${ARGN} ${CMAKE_CUDA_FLAGS} $ENV{CUDAFLAGS}")
  set(host $ENV{CUDAHOSTCXX} ${CMAKE_CUDA_HOST_COMPILER})
  if(host)
    list(GET host 0 host)
    list(APPEND flags -ccbin ${host})
  else()
    set(host g++)
  endif()
  execute_process(COMMAND ${nvcc} ${flags} -E -x cu /dev/null OUTPUT_QUIET ERROR_VARIABLE complaint)
  if(complaint MATCHES "unsupported (GNU|clang) version![^!\n]*")
    execute_process(COMMAND ${host} -dumpversion OUTPUT_VARIABLE version
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    unset(POP_NVCC CACHE)
    message(FATAL_ERROR "CUDA Toolkit ${toolkit} cannot compile with ${host} ${version} "
            "(${CMAKE_MATCH_0}). Name an older g++ in CUDAHOSTCXX. Or ${or_without}")
  endif()
endfunction()

# The architectures of the visible GPUs. Each is also compiled to PTX, which runs on every later
# GPU. So the newest that nvcc knows serves a GPU that it does not know, and sm_75 serves any.
function(pop_architectures_of_cards result nvcc)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE gpus ERROR_QUIET RESULT_VARIABLE failed)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" gpus "${gpus}")
  string(REPLACE "." "" gpus "${gpus}")
  execute_process(COMMAND ${nvcc} --list-gpu-arch OUTPUT_VARIABLE known ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+" known "${known}")

  set(chosen "")
  foreach(gpu ${gpus})
    if(failed OR gpu LESS 75)
      continue()
    endif()
    set(best 75)
    foreach(architecture ${known})
      if(architecture GREATER best AND architecture LESS_EQUAL gpu)
        set(best ${architecture})
      endif()
    endforeach()
    if(NOT best EQUAL gpu)
      message(STATUS "This toolkit does not know sm_${gpu}: compiling for sm_${best}")
    endif()
    list(APPEND chosen ${best})
  endforeach()
  list(REMOVE_DUPLICATES chosen)
  if(NOT chosen)
    set(chosen 75)
  endif()
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

# A failed search is repeated at every configure, so a toolkit installed later is picked up.
find_program(POP_NVCC nvcc HINTS ENV CUDA_PATH ENV CUDA_HOME PATH_SUFFIXES bin
             PATHS /usr/local/cuda /opt/cuda)
set(pop_nvcc ${POP_NVCC})
set(pop_nvcc_flags "")
if(CMAKE_CUDA_COMPILER)
  list(GET CMAKE_CUDA_COMPILER 0 pop_nvcc)
elseif(NOT "$ENV{CUDACXX}" STREQUAL "")
  get_filename_component(pop_nvcc "$ENV{CUDACXX}" PROGRAM PROGRAM_ARGS pop_nvcc_flags)
  if(POP_CUDA AND NOT pop_nvcc)
    message(FATAL_ERROR "CUDACXX names no program: $ENV{CUDACXX}. Correct it, or unset it")
  endif()
endif()

set(POP_HAS_CUDA OFF)
set(POP_HAS_HOPPER OFF)
if(NOT POP_CUDA OR NOT pop_nvcc)
  message(STATUS "GPU code: not compiled with nvcc; kernels run in the emulator")
  return()
endif()

if(NOT DEFINED CACHE{CMAKE_CUDA_FLAGS_RELEASE})  # which is there once CMake has accepted a compiler
  pop_check_toolkit(${pop_nvcc} ${pop_nvcc_flags})
endif()
if(NOT CMAKE_CUDA_COMPILER AND "$ENV{CUDACXX}" STREQUAL "")
  set(CMAKE_CUDA_COMPILER ${pop_nvcc} CACHE FILEPATH "CUDA compiler" FORCE)
endif()

if("${CMAKE_CUDA_ARCHITECTURES}" STREQUAL "")
  if("$ENV{CUDAARCHS}" STREQUAL "")  # not cached, so that the next configure sees a new GPU
    pop_architectures_of_cards(CMAKE_CUDA_ARCHITECTURES ${pop_nvcc})
  else()
    set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}" CACHE STRING "CUDA architectures" FORCE)
  endif()
endif()

set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)
set(POP_HAS_CUDA ON)

string(REPLACE native "${CMAKE_CUDA_ARCHITECTURES_NATIVE}" pop_targets "${CMAKE_CUDA_ARCHITECTURES}")
if(pop_targets MATCHES "(^|;)(90|all)")
  if(CUDAToolkit_VERSION VERSION_LESS 12.4)
    message(STATUS "The kernels for Hopper need CUDA 12.4: an H100 will run the portable ones")
  else()
    set(POP_HAS_HOPPER ON)
  endif()
endif()
message(STATUS "GPU code: CUDA ${CUDAToolkit_VERSION} for sm ${CMAKE_CUDA_ARCHITECTURES}")
