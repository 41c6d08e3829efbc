# pop_tests(NAME USES LIBRARY [PROGRAMS ...] [LINK ...]) builds tests/*.cpp of the current folder and
# registers each case with CTest. The target `tests` builds all of them, and the programs that they
# start; a plain build leaves them out.

option(POP_TESTS "Define the test programs" ${POP_ON_ITS_OWN})
if(POP_TESTS)
  enable_testing()
  add_custom_target(tests)
endif()

function(pop_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" USES "PROGRAMS;LINK")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tests/*.cpp)
  if(NOT POP_TESTS OR NOT sources)
    return()
  endif()
  set(flavours ${POP_FLAVOURS})
  list(REMOVE_ITEM flavours checked emulated)
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)  # builds 3x faster
  pop_programs(${name}_tests ${arg_USES} tests SOURCES ${sources} LINK pop_testing ${arg_LINK}
               FLAVOURS ${flavours})

  foreach(flavour ${flavours})
    pop_flavoured(program ${name}_tests ${flavour})
    set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ON)
    add_dependencies(tests ${program})
  endforeach()
  foreach(stage ${arg_PROGRAMS})
    foreach(flavour ${POP_FLAVOURS})
      pop_flavoured(program ${stage} ${flavour})
      add_dependencies(tests ${program})
    endforeach()
  endforeach()

  set(script ${CMAKE_CURRENT_BINARY_DIR}/register_tests.cmake)
  file(WRITE ${script}
    "include([[${POP_ROOT}/cmake/register_tests.cmake]])\n"
    "register_tests(${name} [[${POP_BUILD}/tests/${name}_tests]] \"${flavours}\")\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
endfunction()

# pop_tool_tests(NAME LINK ... [SOURCES ...]) does the same for a tool, whose cases all run once.
function(pop_tool_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  file(GLOB sources CONFIGURE_DEPENDS tests/*.cpp)
  add_executable(${name}_tests EXCLUDE_FROM_ALL ${sources} ${arg_SOURCES})
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE pop_testing ${arg_LINK})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${POP_BUILD}/tests)
  add_dependencies(tests ${name}_tests)

  set(script ${CMAKE_CURRENT_BINARY_DIR}/register_tests.cmake)
  file(WRITE ${script} "include([[${POP_ROOT}/cmake/register_tests.cmake]])\n"
                       "register_suite(${name} [[${POP_BUILD}/tests/${name}_tests]] \"\")\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
endfunction()

# pop_script_tests(NAME FILE) registers a file of Python's unittest. Without Python it is skipped.
function(pop_script_tests name file)
  find_program(POP_PYTHON python3)
  if(POP_PYTHON)
    add_test(NAME ${name} COMMAND ${POP_PYTHON} -B -m unittest ${file} WORKING_DIRECTORY ${POP_ROOT})
  else()
    add_test(NAME ${name} COMMAND sh -c "echo skipped: no python3; exit 77")
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()
