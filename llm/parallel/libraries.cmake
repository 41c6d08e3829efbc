# The two libraries of this folder. Each is seen by one file, and everything builds without them.

option(POP_USE_MPI "Use MPI if it is installed" ON)
option(POP_USE_NCCL "Use NCCL if it is installed" ON)
add_library(pop_parallel INTERFACE)

# Adds folders of headers for one file. Naming one that the compiler searches anyway, such as
# /usr/include, would move it ahead of the C++ library's and break <cmath>.
function(pop_headers_for source)
  set(folders ${ARGN})
  list(REMOVE_ITEM folders /usr/include ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  list(TRANSFORM folders PREPEND "-isystem;")
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${folders}")
endfunction()

if(POP_USE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)  # the C interface is all we call
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(MPI_CXX_FOUND)
  pop_headers_for(parallel/mpi.cpp ${MPI_CXX_INCLUDE_DIRS})
  set_source_files_properties(parallel/mpi.cpp PROPERTIES
    COMPILE_DEFINITIONS "POP_HAS_MPI;${MPI_CXX_COMPILE_DEFINITIONS}")
  target_link_libraries(pop_parallel INTERFACE $<LINK_ONLY:MPI::MPI_CXX>)
else()
  message(STATUS "Building without MPI: training runs in one process")
endif()

# NCCL is not linked: the program loads it when several ranks use GPUs.
if(POP_USE_NCCL AND POP_HAS_CUDA AND MPI_CXX_FOUND)
  set(hints ENV NCCL_ROOT ENV NCCL_HOME ${CUDAToolkit_LIBRARY_ROOT} ${CUDAToolkit_BIN_DIR}/..)
  find_path(POP_NCCL_INCLUDE nccl.h HINTS ${hints} PATH_SUFFIXES include)
  find_library(POP_NCCL_LIBRARY NAMES libnccl.so.2 nccl HINTS ${hints} PATH_SUFFIXES lib lib64)
  if(POP_NCCL_INCLUDE AND POP_NCCL_LIBRARY)
    pop_headers_for(parallel/fast/nccl.cu ${POP_NCCL_INCLUDE})
    set_source_files_properties(parallel/fast/nccl.cu PROPERTIES
      COMPILE_DEFINITIONS "POP_NCCL_LIBRARY=\"${POP_NCCL_LIBRARY}\"")
    target_link_libraries(pop_parallel INTERFACE ${CMAKE_DL_LIBS})
  else()
    message(STATUS "Building without NCCL: GPUs exchange their data through the host")
  endif()
endif()
