cmake_minimum_required(VERSION 3.22...4.0)
project(06_llama LANGUAGES CXX)
include(../cmake/stage.cmake)

pop_stage(USES 05_gpt_mini 04_attention 03_training_loop 02_lstm_cell 01_embedding COMMANDS)

# To keep the first build short, files that share most of their headers are compiled as one: the
# lesson's, and the models'. CMake joins only files that have no flags of their own.
get_target_property(lesson 06_llama_host SOURCES)
set(models llama.cpp fast/composed.cpp fast/fused_llama.cpp fast/halfway.cpp fast/lean_llama.cpp)
set_property(SOURCE ${lesson} ${models} PROPERTY COMPILE_FLAGS)
set_property(SOURCE ${lesson} ${models} PROPERTY UNITY_GROUP joined)
set_target_properties(06_llama_host 06_llama_library_host
                      PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_compile_options(06_llama_host PRIVATE $<$<CONFIG:Release>:-Og>)
