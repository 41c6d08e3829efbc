cmake_minimum_required(VERSION 3.22...4.0)
project(popcorn_to_gpt VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A course from a first CUDA kernel to a real GPT-2")
include(cmake/stage.cmake)

set(POP_STAGES 00_popcorn 01_embedding 02_lstm_cell 03_training_loop 04_attention 05_gpt_mini)
foreach(stage ${POP_STAGES})
  add_subdirectory(${stage})
endforeach()
add_subdirectory(llm)
if(POP_EMULATOR AND POP_TESTS)
  add_subdirectory(tools/course)
endif()

if(POP_ON_ITS_OWN)
  include(cmake/install.cmake)
else()  # build only what the other project links
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(POP_TESTS)
  add_subdirectory(tools/fuzz)
  add_subdirectory(common/tests/pretend)
  foreach(part build configure doctor get messages notebook update)
    pop_script_tests(course/${part} tools/setup/tests/test_${part}.py)
  endforeach()
  pop_script_tests(book/answers tools/book/tests/test_answers.py)
  pop_script_tests(book/blocks tools/book/tests/test_blocks.py)
endif()
