file(GLOB sources CONFIGURE_DEPENDS rewriter/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(pop_rewriter STATIC EXCLUDE_FROM_ALL ${sources})
target_link_libraries(pop_rewriter PUBLIC pop_flags)
target_compile_options(pop_rewriter PRIVATE -O1)
add_executable(pop-rewrite EXCLUDE_FROM_ALL rewriter/main.cpp)
target_link_libraries(pop-rewrite PRIVATE pop_rewriter)

file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp checker/*.cpp maths/*.cpp)
add_library(pop_emulator STATIC EXCLUDE_FROM_ALL ${sources})
target_include_directories(pop_emulator SYSTEM PUBLIC include)
# clang has this flag from pop_flags, after -Wextra. CMake would drop that one as a repeat.
target_compile_options(pop_emulator PRIVATE -O2
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-missing-field-initializers>)
target_link_libraries(pop_emulator PRIVATE pop_flags PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# As one file, each compiles in a third of the time, and the checker's hooks inline what they call.
set_target_properties(pop_rewriter pop_emulator PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

option(POP_USE_BOOST_CONTEXT "Switch between emulated threads with Boost.Context" ON)
find_path(POP_BOOST_CONTEXT_INCLUDE boost/context/detail/fcontext.hpp)
find_library(POP_BOOST_CONTEXT_LIBRARY NAMES libboost_context.a boost_context)
if(POP_USE_BOOST_CONTEXT AND POP_BOOST_CONTEXT_INCLUDE AND POP_BOOST_CONTEXT_LIBRARY)
  set(fibers ${POP_BOOST_CONTEXT_LIBRARY})
  target_include_directories(pop_emulator SYSTEM PRIVATE ${POP_BOOST_CONTEXT_INCLUDE})
  target_compile_definitions(pop_emulator PRIVATE POP_HAS_BOOST_CONTEXT)
  target_link_libraries(pop_emulator PUBLIC ${fibers})
elseif(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)  # which has a switch of its own
  message(STATUS "Building without Boost.Context: emulated barriers are slower")
endif()

# What plain kernels never use is built only when something asks for it, and the tour does not.
file(GLOB sources CONFIGURE_DEPENDS numbers/*.cpp api/*.cpp libraries/*.cpp ptx/*.cpp
     report/recorder/*.cpp)
add_library(pop_emulator_extras STATIC EXCLUDE_FROM_ALL ${sources})
target_compile_options(pop_emulator_extras PRIVATE -O2
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-missing-field-initializers>)
target_link_libraries(pop_emulator_extras PRIVATE pop_flags PUBLIC pop_emulator)
target_compile_definitions(pop_emulator_extras PRIVATE  # on which the layout of a Fiber depends
                           $<TARGET_PROPERTY:pop_emulator,COMPILE_DEFINITIONS>)
set_target_properties(pop_emulator_extras PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  get_filename_component(folder ${source} DIRECTORY)
  get_filename_component(folder ${folder} NAME)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
# Tutorials ask cuBLAS for large matmuls, so that file gets the CPU's widest instructions.
set_source_files_properties(libraries/multiply.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_FLAGS "-ffp-contract=fast ${POP_CPU_FLAGS}")

add_library(pop_wrapped OBJECT EXCLUDE_FROM_ALL wrapped/allocators.cpp)
target_link_libraries(pop_wrapped PRIVATE pop_flags)

# The runner calls the compiler itself, so it has to know this build's flags and libraries.
set(gcc_flags ${POP_CHECKED_FLAGS} ${POP_CHECKED_FLAGS_GNU})
set(clang_flags ${POP_CHECKED_FLAGS} ${POP_CHECKED_FLAGS_Clang})
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE dl)
set(libraries -rdynamic -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free
    $<TARGET_OBJECTS:pop_wrapped> $<TARGET_FILE:pop_emulator_extras> $<TARGET_FILE:pop_emulator>
    ${fibers} -pthread ${dl})
file(READ runner/toolchain.hpp.in toolchain)
string(CONFIGURE "${toolchain}" toolchain @ONLY)
file(GENERATE OUTPUT pop_emulator_toolchain.hpp CONTENT "${toolchain}")

file(GLOB sources CONFIGURE_DEPENDS runner/*.cpp)
add_library(pop_runner STATIC EXCLUDE_FROM_ALL ${sources})
target_include_directories(pop_runner PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(pop_runner SYSTEM PUBLIC include)
target_compile_options(pop_runner PRIVATE -O0)
target_link_libraries(pop_runner PUBLIC pop_rewriter pop_common-checked  # which needs no nvcc
                      PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(pop_runner PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(pop_runner pop_emulator pop_wrapped)

add_subdirectory(report)

file(GLOB sources CONFIGURE_DEPENDS emulate/*.cpp)
add_executable(pop-emulate EXCLUDE_FROM_ALL ${sources})
target_compile_options(pop-emulate PRIVATE -O0)
target_link_libraries(pop-emulate PRIVATE pop_report)
add_dependencies(pop-emulate pop_emulator_extras)
set_target_properties(pop-emulate PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

add_subdirectory(predict)
add_subdirectory(profile)

if(POP_TESTS)
  add_subdirectory(examples)
  pop_tool_tests(emulator LINK pop_runner)
  target_compile_definitions(emulator_tests PRIVATE
    "POP_ALL_EXAMPLES=\"${CMAKE_CURRENT_BINARY_DIR}/examples/all.cu\"")
  add_dependencies(emulator_tests pop-emulate pop-profile)
endif()
