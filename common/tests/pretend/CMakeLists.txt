# A stage whose questions to the CUDA runtime are answered by runtime.cpp, for ../gpus.cpp.
if(POP_HAS_CUDA)
  add_executable(pretend-gpu EXCLUDE_FROM_ALL main.cpp runtime.cpp)
  target_link_libraries(pretend-gpu PRIVATE pop_common)
  foreach(call GetDeviceCount DriverGetVersion RuntimeGetVersion SetDevice FuncGetAttributes
               GetDevice DeviceGetAttribute MemGetInfo
               GetDeviceProperties GetDeviceProperties_v2)  # its name in CUDA 13, and in 12
    target_link_options(pretend-gpu PRIVATE -Wl,--wrap=cuda${call})
  endforeach()
  set_target_properties(pretend-gpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${POP_BUILD}/bin)
  add_dependencies(common_tests pretend-gpu)
endif()
