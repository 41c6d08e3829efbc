# Joins all examples in one file, and builds it for an H100. The tests compile it for the checker.

file(GLOB examples CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} correct/*.cu faulty/*.cu)
foreach(file ${examples})
  get_filename_component(name ${file} NAME_WE)
  string(APPEND namespaces
    "namespace example_${name} {\n#include \"tools/emulator/examples/${file}\"\n}\n")
  string(APPEND calls "  if (!strcmp(name, \"${name}\")) return example_${name}::main();\n")
  file(STRINGS ${file} lines REGEX "^#include <")
  list(TRANSFORM lines REPLACE ">.*" ">")
  list(APPEND includes ${lines})
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${examples})
list(REMOVE_DUPLICATES includes)
list(JOIN includes "\n" includes)
configure_file(all.cu.in all.cu @ONLY)

if(POP_HAS_CUDA)
  add_executable(emulator_examples EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/all.cu)
  target_include_directories(emulator_examples PRIVATE ${POP_ROOT})
  target_compile_options(emulator_examples PRIVATE -lineinfo -w -UNDEBUG -Xcompiler=-O0
                         --extended-lambda -gencode=arch=compute_90a,code=sm_90a)
  target_link_libraries(emulator_examples PRIVATE
                        CUDA::cublas CUDA::cublasLt CUDA::curand CUDA::cuda_driver)
  set_target_properties(emulator_examples PROPERTIES CUDA_ARCHITECTURES OFF
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
  add_dependencies(tests emulator_examples)
endif()
