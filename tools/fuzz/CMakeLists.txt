# The properties of our parsers: as seeded tests, and with POP_FUZZ as a program for libFuzzer.

file(GLOB targets CONFIGURE_DEPENDS target.cpp targets/*.cpp)
file(GLOB rewriter CONFIGURE_DEPENDS ${POP_ROOT}/tools/emulator/rewriter/*.cpp
     ${POP_ROOT}/tools/emulator/runner/scratch.cpp)
list(FILTER rewriter EXCLUDE REGEX "/main\\.cpp$")
if(POP_EMULATOR)
  pop_tool_tests(fuzz SOURCES ${targets}
                 LINK pop_llm_gpt-checked pop_llm-checked pop_common-checked pop_predict pop_runner)
else()  # as under AddressSanitizer, which cannot share a program with the checker
  pop_tool_tests(fuzz SOURCES ${targets} ${rewriter} LINK pop_llm_gpt)
endif()

option(POP_FUZZ "Define pop-fuzz, which needs clang and its sanitizers" OFF)
if(POP_FUZZ)
  if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
    message(FATAL_ERROR "libFuzzer comes with clang: configure with `cmake --preset fuzz`")
  endif()

  # The preset compiles everything with the sanitizers. This adds libFuzzer's main().
  add_executable(pop-fuzz libfuzzer.cpp ${targets} ${rewriter})
  target_link_options(pop-fuzz PRIVATE -fsanitize=fuzzer)
  target_link_libraries(pop-fuzz PRIVATE pop_llm_gpt)
  set_target_properties(pop-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${POP_BUILD}/bin)
endif()
