cmake_minimum_required(VERSION 3.22...4.0)
project(01_embedding CXX)
include(../cmake/stage.cmake)

pop_stage(TOUR fast/lookup_0_thread_per_token.cu fast/lookup_1_wide.cu)
