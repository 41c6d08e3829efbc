cmake_minimum_required(VERSION 3.22...4.0)
project(03_training_loop LANGUAGES CXX)
include(../cmake/stage.cmake)

pop_stage(USES 01_embedding 02_lstm_cell COMMANDS
  EMULATE fast/cross_entropy_1_warp.cu fast/cross_entropy_2_online.cu fast/draw_token_1_blocks.cu
          fast/loss_scaling_gpu.cu fast/sum_1_wide.cu)
