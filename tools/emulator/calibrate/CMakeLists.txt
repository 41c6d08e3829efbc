# Built by ./course calibrate and with the tests, and not by the tour.

file(GLOB benchmarks CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cu)
add_library(pop_benchmarks STATIC EXCLUDE_FROM_ALL)
pop_cuda_sources(pop_benchmarks ${benchmarks})
target_link_libraries(pop_benchmarks PUBLIC pop_common)

add_executable(pop-calibrate EXCLUDE_FROM_ALL main.cpp)
target_compile_options(pop-calibrate PRIVATE -O0)
target_compile_definitions(pop-calibrate PRIVATE POP_BUILT_HOPPER=$<BOOL:${POP_HAS_HOPPER}>)
target_link_libraries(pop-calibrate PRIVATE pop_benchmarks)
set_target_properties(pop-calibrate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
if(POP_TESTS)
  add_dependencies(tests pop-calibrate)
  foreach(case Refusals OnAGpu)
    pop_script_tests(calibrate/${case} tools.emulator.calibrate.tests.test_calibrate.${case})
    set_tests_properties(calibrate/${case} PROPERTIES
                         ENVIRONMENT "POP_CALIBRATE=$<TARGET_FILE:pop-calibrate>")
  endforeach()
  set_tests_properties(calibrate/OnAGpu PROPERTIES RUN_SERIAL ON)
endif()
