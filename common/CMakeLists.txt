pop_library(common)
target_link_libraries(common_library_host PRIVATE CLI11::CLI11)
# These run for a moment, but would take most of the compiler's time at -O2.
file(GLOB cli support/cli/*.cpp)
file(GLOB pictures support/pictures/*.cpp)
set_source_files_properties(${cli} ${pictures} PROPERTIES COMPILE_OPTIONS -O0)

# A lesson shows the book's recorded times, and finds them as an installed program does.
file(MAKE_DIRECTORY ${POP_BUILD}/share/popcorn_to_gpt)
file(CREATE_LINK ${POP_ROOT}/docs/results.json ${POP_BUILD}/share/popcorn_to_gpt/results.json
     SYMBOLIC COPY_ON_ERROR)

file(GLOB testing CONFIGURE_DEPENDS support/testing/*.cpp)
add_library(pop_testing STATIC EXCLUDE_FROM_ALL ${testing})
target_link_libraries(pop_testing PUBLIC doctest::doctest PRIVATE pop_host)
target_compile_definitions(pop_testing PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
set_source_files_properties(${testing} PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(support/testing/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "POP_SOURCE_DIR=\"${POP_ROOT}\"")
pop_tests(common USES common)
