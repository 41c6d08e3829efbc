cmake_minimum_required(VERSION 3.22...4.0)
project(03_training_loop LANGUAGES CXX)
include(../cmake/stage.cmake)

# The programs carry the script that reads tables, so that they find it wherever they are copied.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/tables.py)
file(READ data/tables.py script)
file(CONFIGURE OUTPUT tables_py.h @ONLY CONTENT "constexpr char tables_py[] = R\"py(@script@)py\";\n")
set_source_files_properties(data/data_file.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

pop_stage(USES 01_embedding 02_lstm_cell LINK pop_archive pop_zlib
  EMULATE fast/cross_entropy_1_warp.cu fast/cross_entropy_2_online.cu fast/draw_token_1_heats.cu
          fast/sum_1_wide.cu)
