file(GLOB sources CONFIGURE_DEPENDS *.cpp ../emulate/nvcc*.cpp)
add_executable(pop-profile EXCLUDE_FROM_ALL ${sources})
target_compile_options(pop-profile PRIVATE -O0)
target_compile_definitions(pop-profile PRIVATE "POP_PREDICT_LIBRARY=\"$<TARGET_FILE:pop_predict>\"")
target_link_libraries(pop-profile PRIVATE pop_predict pop_report)
add_dependencies(pop-profile pop_emulator_extras)
set_target_properties(pop-profile PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
