# The GPUs' files are built in, so that a program needs none of them beside it.
file(GLOB gpus CONFIGURE_DEPENDS ../gpus/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${gpus})
set(entries "")
foreach(gpu ${gpus})
  get_filename_component(name ${gpu} NAME_WE)
  file(READ ${gpu} text)
  string(APPEND entries "{\"${name}\", R\"pop(${text})pop\"},\n")
endforeach()
file(CONFIGURE OUTPUT pop_gpu_files.inc CONTENT "@entries@" @ONLY)

file(GLOB tracing CONFIGURE_DEPENDS table.cpp trace/*.cpp code/*.cpp)
file(GLOB modelling CONFIGURE_DEPENDS launches.cpp profile.cpp timeline.cpp model/*.cpp)
set(apart for_lessons.cpp gpu_file.cpp whole_program.cpp)  # each is linked only where it is asked for
add_library(pop_predict STATIC EXCLUDE_FROM_ALL ${tracing} ${modelling} ${apart})
target_include_directories(pop_predict PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(pop_predict PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-missing-field-initializers>)
target_compile_definitions(pop_predict PRIVATE  # on which the layout of a Fiber depends
                           $<TARGET_PROPERTY:pop_emulator,COMPILE_DEFINITIONS>)
target_link_libraries(pop_predict PRIVATE pop_flags nlohmann_json::nlohmann_json PUBLIC pop_emulator)

# The tour waits for this library, so it is optimised no more than it needs to be.
target_compile_options(pop_predict PRIVATE -O1)
set_target_properties(pop_predict PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${tracing} PROPERTIES UNITY_GROUP tracing)
set_source_files_properties(${modelling} PROPERTIES UNITY_GROUP modelling)
set_source_files_properties(trace/recorder.cpp PROPERTIES COMPILE_OPTIONS -O2)
set_source_files_properties(${apart} PROPERTIES COMPILE_OPTIONS -O0)
