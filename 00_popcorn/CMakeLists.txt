cmake_minimum_required(VERSION 3.22...4.0)
project(00_popcorn CXX)
include(../cmake/stage.cmake)

pop_stage(TOUR fast/scale_1_grid_stride.cu fast/scale_2_wide.cu fast/scale_3_pinned.cu
               fast/scale_4_overlap.cu)

if(POP_HAS_CUDA AND POP_TESTS)  # so that the tests can run it on a GPU
  add_executable(first EXCLUDE_FROM_ALL first.cu)
  target_link_libraries(first PRIVATE pop_flags)
  set_target_properties(first PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
  add_dependencies(tests first)
endif()
