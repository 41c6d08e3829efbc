cmake_minimum_required(VERSION 3.22...4.0)
project(03_training_loop LANGUAGES CXX)
include(../cmake/stage.cmake)

pop_stage(USES 01_embedding 02_lstm_cell COMMANDS)
