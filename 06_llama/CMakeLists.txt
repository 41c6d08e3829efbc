cmake_minimum_required(VERSION 3.22...4.0)
project(06_llama LANGUAGES CXX)
include(../cmake/stage.cmake)

pop_stage(USES 05_gpt_mini 04_attention 03_training_loop 02_lstm_cell 01_embedding COMMANDS)
