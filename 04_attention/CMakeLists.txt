cmake_minimum_required(VERSION 3.22...4.0)
project(04_attention LANGUAGES CXX)
include(../cmake/stage.cmake)

pop_stage(USES 03_training_loop TOUR fast/padding_gpu.cu)

# cuDNN's attention is built only on request: its header alone takes most of a minute to compile.
set(POP_CUDNN_FRONTEND "" CACHE PATH "The folder of cudnn_frontend.h, to offer cuDNN's attention")
if(POP_CUDNN_FRONTEND AND POP_HAS_CUDA)
  find_library(POP_CUDNN_LIBRARY cudnn HINTS ${CUDAToolkit_LIBRARY_DIR})
  find_library(POP_NVRTC_LIBRARY nvrtc HINTS ${CUDAToolkit_LIBRARY_DIR})  # newer headers call it
  if(NOT POP_CUDNN_LIBRARY OR NOT POP_NVRTC_LIBRARY
     OR NOT EXISTS ${POP_CUDNN_FRONTEND}/cudnn_frontend.h
     OR NOT EXISTS ${POP_CUDNN_FRONTEND}/cudnn_frontend_version.h)
    message(FATAL_ERROR "cuDNN's attention needs libcudnn 9, libnvrtc, and cudnn_frontend.h in "
            "${POP_CUDNN_FRONTEND}. Install them, or do without: -DPOP_CUDNN_FRONTEND=")
  endif()
  file(STRINGS ${POP_CUDNN_FRONTEND}/cudnn_frontend_version.h version REGEX "M..OR_VERSION [0-9]+")
  string(REGEX MATCHALL "[0-9]+" version "${version}")
  list(JOIN version . version)
  if(version VERSION_LESS 1.13)  # which brought set_generate_stats
    message(FATAL_ERROR "cuDNN's front end ${version} is older than 1.13. Update "
            "nvidia-cudnn-frontend, or do without: -DPOP_CUDNN_FRONTEND=")
  endif()
  set_property(SOURCE versions.cpp fast/cudnn.cpp tests/cudnn.cpp
               PROPERTY COMPILE_DEFINITIONS POP_HAS_CUDNN)
  set(system_headers ${POP_CUDNN_FRONTEND} ${CUDAToolkit_INCLUDE_DIRS})
  list(TRANSFORM system_headers PREPEND -isystem)
  set_property(SOURCE fast/cudnn.cpp PROPERTY COMPILE_OPTIONS -O0 ${system_headers})
  target_link_libraries(pop_04_attention PUBLIC ${POP_CUDNN_LIBRARY} ${POP_NVRTC_LIBRARY})
endif()
