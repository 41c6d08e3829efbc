# pop_stage() builds the stage in the current folder from the layout that all stages share:
#
#   main.cpp, lesson/   the program
#   gpu/*.cu            plain kernels: compiled by nvcc, and again for the emulator
#   fast/*.cu           tuned kernels: likewise; with "hopper" in the path, for sm_90a only
#   fast/*.cpp          tuned CPU code: -O3 and this machine's vector instructions
#   tests/*.cpp         doctest cases
#   any other .cpp      the stage's library
#
# Everything exists in up to four flavours, which differ in what runs the kernels:
#
#   no suffix   the GPU
#   -checked    the emulator with its checker. It has just the kernels of the lessons, so that the
#               tour builds quickly
#   -emulated   the same without the checker
#   -ladders    the same as -checked, with all tuned kernels
#
# Host code is compiled once for all of them, but for the few files that include common/flavour.hpp.

include_guard(GLOBAL)
get_filename_component(POP_ROOT ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
set(POP_BUILD ${CMAKE_CURRENT_BINARY_DIR})
set(POP_ON_ITS_OWN ${PROJECT_IS_TOP_LEVEL})  # and not fetched by another project
include(${POP_ROOT}/cmake/toolchain.cmake)
include(${POP_ROOT}/cmake/dependencies.cmake)
include(${POP_ROOT}/cmake/testing.cmake)

set(POP_FLAVOURS native)
if(POP_EMULATOR)
  include(${POP_ROOT}/cmake/emulator.cmake)
  list(APPEND POP_FLAVOURS checked emulated ladders)
endif()

# The name of `base` in a flavour: "00_popcorn", "00_popcorn-checked".
function(pop_flavoured result base flavour)
  string(REGEX REPLACE "-native$" "" name ${base}-${flavour})
  set(${result} ${name} PARENT_SCOPE)
endfunction()

# Compiles host files into object libraries. NAME_native, NAME_checked and so on then list the
# objects for each flavour.
function(pop_host_objects name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  foreach(source ${arg_SOURCES})
    file(STRINGS ${source} flavoured REGEX "^#include \"common/flavour.hpp\"")
    if(flavoured)
      list(APPEND sources_native ${source})
      list(APPEND sources_emulator ${source})
      list(APPEND sources_ladders ${source})
    else()
      list(APPEND sources_host ${source})
    endif()
    if(source MATCHES "(^|/)fast/")
      # Unlike -ffast-math, these leave NaN and the order of sums alone.
      set_source_files_properties(${source} PROPERTIES COMPILE_FLAGS
        "-O3 -fno-math-errno -fno-trapping-math -ffp-contract=fast ${POP_CPU_FLAGS}")
    elseif(source MATCHES "^main.cpp|^(lesson|programs)/|(json|vocabulary_file).cpp")
      # These only give orders and print. Optimising them would add a minute to the first build.
      set_source_files_properties(${source} PROPERTIES COMPILE_FLAGS $<$<CONFIG:Release>:-Og>)
    endif()
  endforeach()

  foreach(kind host native emulator ladders)
    if(sources_${kind})
      add_library(${name}_${kind} OBJECT EXCLUDE_FROM_ALL ${sources_${kind}})
      target_link_libraries(${name}_${kind} PRIVATE pop_host ${arg_LINK})
      set(objects_${kind} $<TARGET_OBJECTS:${name}_${kind}>)
    endif()
  endforeach()
  if(sources_native)
    target_compile_definitions(${name}_native PRIVATE POP_BUILT_NVCC=$<BOOL:${POP_HAS_CUDA}>
      POP_BUILT_GPU=$<BOOL:${POP_HAS_CUDA}> POP_BUILT_CUDA=$<BOOL:${POP_HAS_CUDA}>
      POP_BUILT_HOPPER=$<BOOL:${POP_HAS_HOPPER}>)
    target_compile_definitions(${name}_emulator PRIVATE
      POP_BUILT_NVCC=0 POP_BUILT_GPU=1 POP_BUILT_CUDA=0 POP_BUILT_HOPPER=0)
    target_compile_definitions(${name}_ladders PRIVATE
      POP_BUILT_NVCC=0 POP_BUILT_GPU=1 POP_BUILT_CUDA=1 POP_BUILT_HOPPER=1)
  endif()
  set(${name}_native ${objects_host} ${objects_native} PARENT_SCOPE)
  set(${name}_checked ${objects_host} ${objects_emulator} PARENT_SCOPE)
  set(${name}_emulated ${objects_host} ${objects_emulator} PARENT_SCOPE)
  set(${name}_ladders ${objects_host} ${objects_ladders} PARENT_SCOPE)
endfunction()

# Adds the nvcc-compiled kernels to a library.
function(pop_cuda_sources library)
  set(portable ${ARGN})
  set(hopper ${ARGN})
  list(FILTER portable EXCLUDE REGEX hopper)
  list(FILTER hopper INCLUDE REGEX hopper)
  target_sources(${library} PRIVATE ${portable})
  target_link_libraries(${library} PUBLIC CUDA::cudart_static)
  if(hopper AND POP_HAS_HOPPER)
    add_library(${library}_hopper OBJECT EXCLUDE_FROM_ALL ${hopper})
    set_target_properties(${library}_hopper PROPERTIES CUDA_ARCHITECTURES OFF)
    target_compile_options(${library}_hopper PRIVATE -gencode=arch=compute_90a,code=sm_90a)
    target_link_libraries(${library}_hopper PRIVATE pop_flags)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${library}_hopper>)
  endif()
endfunction()

# Adds the emulator's kernels to the three libraries that have them. What the lessons run is compiled
# once for -checked and -ladders. The emulator has no cuDNN and no NCCL.
function(pop_emulated_kernels name kernels of_the_tour)
  set(plain ${kernels})
  set(tuned ${kernels})
  list(FILTER plain INCLUDE REGEX "(^|/)gpu/")
  list(APPEND plain ${of_the_tour})
  list(REMOVE_ITEM tuned "" ${plain})
  list(FILTER tuned EXCLUDE REGEX "cudnn|nccl")

  if(plain)
    add_library(${name}_kernels OBJECT EXCLUDE_FROM_ALL)
    pop_emulated_sources(${name}_kernels checked ${plain})
    target_link_libraries(${name}_kernels PRIVATE pop_flags)
    foreach(library pop_${name}-checked pop_${name}-ladders)
      target_sources(${library} PRIVATE $<TARGET_OBJECTS:${name}_kernels>)
      target_link_libraries(${library} PRIVATE pop_emulator)
    endforeach()
    pop_emulated_sources(pop_${name}-emulated emulated ${plain})
  endif()
  if(tuned)
    pop_emulated_sources(pop_${name}-ladders ladders ${tuned})
  endif()
endfunction()

# Builds the library pop_NAME from the current folder, in every flavour.
#   USES      the lower stages whose code it calls
#   LINK      libraries for its host code;  LINK_CUDA  libraries for its fast/*.cu
#   TOUR      files of fast/ that its lesson runs in the emulator, and that need only pop_emulator
#   FILES     its sources, if they are not all those of the folder
function(pop_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINK;LINK_CUDA;TOUR;FILES")
  set(files ${arg_FILES})
  if(NOT files)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.cu)
    list(FILTER files EXCLUDE REGEX
         "^(main.cpp|(lesson|tests|support/testing|exercises|solutions|b|build[^/]*)/)|CMakeFiles/")
    list(FILTER files EXCLUDE REGEX "^muon/")  # a library of its own
  endif()
  set(host ${files})
  set(kernels ${files})
  list(FILTER host INCLUDE REGEX "\\.cpp$")
  list(FILTER kernels INCLUDE REGEX "(^|/)(gpu|fast)/.*\\.cu$")
  pop_host_objects(${name}_library SOURCES ${host} LINK ${arg_LINK})

  foreach(flavour ${POP_FLAVOURS})
    pop_flavoured(library pop_${name} ${flavour})
    add_library(${library} STATIC EXCLUDE_FROM_ALL ${${name}_library_${flavour}})
    if(flavour STREQUAL native AND POP_HAS_CUDA)
      pop_cuda_sources(${library} ${kernels})
      target_link_libraries(${library} PUBLIC ${arg_LINK_CUDA})
    endif()
    target_link_libraries(${library} PUBLIC pop_flags INTERFACE pop_host ${arg_LINK})
    foreach(lower ${arg_USES})
      pop_flavoured(lower pop_${lower} ${flavour})
      target_link_libraries(${library} PUBLIC ${lower})
    endforeach()
  endforeach()
  if(POP_EMULATOR)
    pop_emulated_kernels(${name} "${kernels}" "${arg_TOUR}")
  endif()
  add_library(pop::${name} ALIAS pop_${name})
endfunction()

# Builds the programs NAME, NAME-checked, ... in `folder` from host files and the library `uses`.
function(pop_programs name uses folder)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "SOURCES;LINK;FLAVOURS")
  pop_host_objects(${name} SOURCES ${arg_SOURCES} LINK ${arg_LINK})
  foreach(flavour ${arg_FLAVOURS})
    pop_flavoured(program ${name} ${flavour})
    pop_flavoured(library pop_${uses} ${flavour})
    add_executable(${program} ${${name}_${flavour}})
    target_link_libraries(${program} PRIVATE ${arg_LINK} ${library})
    if(NOT flavour STREQUAL native)  # common's lessons call the predictor, so it comes after them
      target_link_libraries(${program} PRIVATE pop_common-${flavour} pop_predict)
    endif()
    set_target_properties(${program} PROPERTIES LINKER_LANGUAGE CXX
                          RUNTIME_OUTPUT_DIRECTORY ${POP_BUILD}/${folder})
  endforeach()
endfunction()

# With COMMANDS, the stage's program also gets `train`, `sample` and the like from llm/.
function(pop_stage)
  cmake_parse_arguments(PARSE_ARGV 0 arg "COMMANDS" "" "USES;LINK;LINK_CUDA;TOUR")
  get_filename_component(name ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  foreach(lower ${arg_USES})
    if(NOT TARGET pop_${lower})  # built alone: bring in just what this stage needs
      set(POP_TESTS OFF)
      add_subdirectory(${POP_ROOT}/${lower} ${POP_BUILD}/${lower} EXCLUDE_FROM_ALL)
      unset(POP_TESTS)
    endif()
  endforeach()
  pop_library(${name} USES ${arg_USES} common LINK ${arg_LINK} LINK_CUDA ${arg_LINK_CUDA}
              TOUR ${arg_TOUR})

  file(GLOB program CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} main.cpp lesson/*.cpp)
  if(program)
    pop_programs(${name} ${name} bin SOURCES ${program} FLAVOURS ${POP_FLAVOURS})
  endif()
  pop_tests(${name} USES ${name} PROGRAMS ${name} LINK ${arg_LINK})
  if(arg_COMMANDS AND PROJECT_IS_TOP_LEVEL)  # else the project above adds it, after all its stages
    set(POP_TESTS OFF)
    add_subdirectory(${POP_ROOT}/llm ${POP_BUILD}/llm)
  endif()
endfunction()

add_subdirectory(${POP_ROOT}/common ${POP_BUILD}/common)
