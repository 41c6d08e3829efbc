# Other people's libraries. The system's copy comes first. The three header libraries that we
# cannot do without are downloaded otherwise, so that building needs no root.

include(FetchContent)

# pop_require(PACKAGE DEBIAN_NAME REPOSITORY TAG [OLDEST_VERSION])
function(pop_require package debian repository tag)
  find_package(${package} ${ARGN} QUIET)
  if(${package}_FOUND)
    return()
  endif()
  string(JOIN " " wanted ${package} ${ARGN})
  set(address https://github.com/${repository}.git)
  string(TOLOWER ${package} lower)
  string(TOUPPER ${package} upper)

  # FetchContent's own errors are long, and do not say what to do. So ask first, unless the
  # source is at hand.
  FetchContent_GetProperties(${package})
  if(NOT ${lower}_POPULATED AND NOT FETCHCONTENT_SOURCE_DIR_${upper}
     AND NOT EXISTS ${FETCHCONTENT_BASE_DIR}/${lower}-src/CMakeLists.txt)
    message(STATUS "${wanted} is not installed: fetching ${tag}")
    find_package(Git QUIET)
    set(obstacle "there is no git")
    if(GIT_FOUND)
      execute_process(COMMAND ${GIT_EXECUTABLE} ls-remote ${address} ${tag} TIMEOUT 60
                      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE obstacle)
      string(REGEX MATCH "[^\n]+" obstacle "${obstacle}\n${failed}")
    endif()
    if(NOT GIT_FOUND OR failed)
      message(FATAL_ERROR "${wanted} is not installed, and cannot be downloaded (${obstacle}). "
              "Install ${debian}, or copy ${tag} of ${address} to this machine and name its folder: "
              "-DFETCHCONTENT_SOURCE_DIR_${upper}=FOLDER, which ./course takes in POP_CMAKE_OPTIONS")
    endif()
  endif()
  FetchContent_Declare(${package} GIT_REPOSITORY ${address} GIT_TAG ${tag} GIT_SHALLOW ON)
  FetchContent_MakeAvailable(${package})
endfunction()

set(JSON_SystemInclude ON)
set(DOCTEST_NO_INSTALL ON CACHE BOOL "Keep a fetched doctest out of what is installed")
pop_require(doctest doctest-dev doctest/doctest v2.4.12 2.4.9)  # the first with doctest::Contains
pop_require(CLI11 libcli11-dev CLIUtils/CLI11 v2.5.0)
pop_require(nlohmann_json nlohmann-json3-dev nlohmann/json v3.11.3)

# pop_host carries what host code may use. Each optional library defines POP_HAS_<NAME>.
add_library(pop_host INTERFACE)
find_package(Threads REQUIRED)
target_link_libraries(pop_host INTERFACE pop_flags
                      $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> Threads::Threads)

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  target_link_libraries(pop_host INTERFACE OpenMP::OpenMP_CXX)
else()
  target_compile_options(pop_host INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd;-Wno-unknown-pragmas>")
endif()

# pop_optional(NAME HEADER LIBRARY [SUFFIX...]) makes the target pop_NAME, which is empty if the
# library is absent.
function(pop_optional name header library)
  string(TOUPPER ${name} upper)
  option(POP_USE_${upper} "Use ${library} if it is installed" ON)
  find_path(POP_${upper}_INCLUDE ${header} PATH_SUFFIXES ${ARGN})
  find_library(POP_${upper}_LIBRARY ${library} PATH_SUFFIXES ${ARGN})
  add_library(pop_${name} INTERFACE)
  if(POP_USE_${upper} AND POP_${upper}_INCLUDE AND POP_${upper}_LIBRARY)
    # Naming a folder that the compiler searches anyway upsets the order in which nvcc finds headers.
    if(NOT POP_${upper}_INCLUDE IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
      target_include_directories(pop_${name} SYSTEM INTERFACE
                                 $<BUILD_INTERFACE:${POP_${upper}_INCLUDE}>)
    endif()
    target_link_libraries(pop_${name} INTERFACE ${POP_${upper}_LIBRARY})
    target_compile_definitions(pop_${name} INTERFACE POP_HAS_${upper})
  else()
    message(STATUS "Building without ${library}")
  endif()
endfunction()

pop_optional(blas openblas_config.h openblas openblas-openmp openblas)
pop_optional(pcre2 pcre2.h pcre2-8)
pop_optional(utf8proc utf8proc.h utf8proc)
pop_optional(archive archive.h archive)
pop_optional(zlib zlib.h z)
