# What `cmake --install` and `cpack` deliver: the programs with their emulated siblings, and the
# libraries for find_package(popcorn_to_gpt).

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package ${CMAKE_CURRENT_LIST_DIR}/package)
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/${PROJECT_NAME})
set(config ${CMAKE_INSTALL_LIBDIR}/cmake/${PROJECT_NAME})

# A program finds its siblings beside itself. They keep their debugging information, from which the
# checker takes line numbers.
foreach(stage ${POP_STAGES})
  foreach(flavour ${POP_FLAVOURS})
    pop_flavoured(program ${stage} ${flavour})
    set_target_properties(${program} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${program} DESTINATION bin)
  endforeach()
endforeach()
install(PROGRAMS ${package}/course.sh DESTINATION bin RENAME course)
install(FILES LICENSE docs/results.json tools/setup/basics.sh tools/setup/get.sh tools/setup/run.sh
        DESTINATION share/${PROJECT_NAME})

# Exports a target of ours, and those that it links. For a target such as OpenMP::OpenMP_CXX, it
# notes that the other project has to find that package too.
function(pop_export target)
  get_property(seen GLOBAL PROPERTY POP_EXPORTED)
  if(NOT TARGET ${target} OR target IN_LIST seen)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY POP_EXPORTED ${target})
  string(REGEX REPLACE "^pop_" "" name ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT ${PROJECT_NAME} INCLUDES DESTINATION ${headers})

  get_target_property(links ${target} INTERFACE_LINK_LIBRARIES)
  foreach(link ${links})
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" link ${link})
    if(link MATCHES "^([A-Za-z]+)::")
      set_property(GLOBAL APPEND PROPERTY POP_PACKAGES ${CMAKE_MATCH_1})
    else()
      pop_export(${link})
    endif()
  endforeach()
endfunction()

# Installs a header, and those of ours that it includes.
function(pop_install_header header)
  get_filename_component(folder ${header} DIRECTORY)
  install(FILES ${header} DESTINATION ${headers}/${folder})
  file(STRINGS ${header} included REGEX "^#include \"")
  list(TRANSFORM included REPLACE "^#include \"([^\"]+)\".*" "\\1")
  foreach(other ${included})
    pop_install_header(${other})
  endforeach()
endfunction()

foreach(folder common ${POP_STAGES})
  pop_export(pop_${folder})
endforeach()
pop_install_header(common/buffer.hpp)  # these two are what docs/reference/installing.md shows
pop_install_header(02_lstm_cell/matmul.hpp)

get_property(POP_PACKAGES GLOBAL PROPERTY POP_PACKAGES)
list(REMOVE_DUPLICATES POP_PACKAGES)
list(TRANSFORM POP_PACKAGES REPLACE "^CUDA$" CUDAToolkit)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/package/${PROJECT_NAME})
configure_file(${package}/config.cmake.in ${generated}-config.cmake @ONLY)
write_basic_package_version_file(${generated}-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${generated}-config.cmake ${generated}-config-version.cmake DESTINATION ${config})
install(EXPORT ${PROJECT_NAME} NAMESPACE pop:: FILE targets.cmake DESTINATION ${config})

set(CPACK_PACKAGE_NAME popcorn-to-gpt)
set(CPACK_PACKAGE_CONTACT "The Popcorn to GPT authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_PACKAGE_DESCRIPTION "The seven programs of the course, and their libraries.")
set(CPACK_PACKAGE_FILE_NAME ${CPACK_PACKAGE_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${CMAKE_BINARY_DIR})
set(CPACK_PROJECT_CONFIG_FILE ${package}/generators.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
# dpkg would ask for any OpenBLAS, and get the one whose own threads fight OpenMP's for the cores.
if(POP_USE_BLAS AND POP_BLAS_LIBRARY MATCHES "^/usr/lib/.*/openblas-openmp/")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0-openmp)
endif()
set(CPACK_GENERATOR TGZ)
find_program(POP_SHLIBDEPS dpkg-shlibdeps)
find_program(POP_FILE file)  # with which CPack tells programs from other files
if(POP_SHLIBDEPS AND POP_FILE)
  list(APPEND CPACK_GENERATOR DEB)
endif()
include(CPack)
