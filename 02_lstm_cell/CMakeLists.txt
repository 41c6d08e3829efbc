cmake_minimum_required(VERSION 3.22...4.0)
project(02_lstm_cell LANGUAGES CXX)
include(../cmake/stage.cmake)

pop_stage(LINK pop_blas LINK_CUDA CUDA::cublasLt)
