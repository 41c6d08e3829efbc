# The properties of our parsers: as seeded tests, and with POP_FUZZ as a program for libFuzzer.

file(GLOB targets CONFIGURE_DEPENDS target.cpp targets/*.cpp)
file(GLOB rewriter CONFIGURE_DEPENDS ${POP_ROOT}/tools/emulator/rewriter/*.cpp
     ${POP_ROOT}/tools/emulator/runner/scratch.cpp)
list(FILTER rewriter EXCLUDE REGEX "/main\\.cpp$")
if(POP_EMULATOR)
  pop_tool_tests(fuzz SOURCES ${targets} LINK pop_05_gpt_mini-checked pop_runner)
else()  # as under AddressSanitizer, which cannot share a program with the checker
  pop_tool_tests(fuzz SOURCES ${targets} ${rewriter} LINK pop_05_gpt_mini)
endif()

option(POP_FUZZ "Define pop-fuzz, which needs clang and its sanitizers" OFF)
if(POP_FUZZ)
  if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
    message(FATAL_ERROR "libFuzzer comes with clang: configure with `cmake --preset fuzz`")
  endif()

  # Only the parsers are compiled again with the sanitizers.
  set(parsers 01_embedding/text/*.cpp 01_embedding/ids.cpp 01_embedding/tokenizer.cpp
      01_embedding/tokenizers/words.cpp 03_training_loop/data/bytes.cpp
      03_training_loop/data/d*.cpp 03_training_loop/data/json_rows.cpp
      03_training_loop/files/disk.cpp 03_training_loop/files/json.cpp
      03_training_loop/files/safetensors.cpp 05_gpt_mini/bpe/byte_pairs.cpp
      05_gpt_mini/bpe/train.cpp 05_gpt_mini/bpe/merges.cpp 05_gpt_mini/bpe/pieces.cpp
      05_gpt_mini/huggingface/added_tokens.cpp 05_gpt_mini/huggingface/settings_json.cpp
      05_gpt_mini/huggingface/tokenizer*.cpp 05_gpt_mini/huggingface/vocabulary.cpp
      05_gpt_mini/shards/shard.cpp)
  list(TRANSFORM parsers PREPEND ${POP_ROOT}/)
  file(GLOB parsers CONFIGURE_DEPENDS ${parsers})

  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(pop-fuzz libfuzzer.cpp ${targets} ${parsers} ${rewriter})
  target_compile_options(pop-fuzz PRIVATE -O1 -g1 -D_GLIBCXX_ASSERTIONS ${sanitizers})
  target_link_options(pop-fuzz PRIVATE ${sanitizers})
  target_include_directories(pop-fuzz PRIVATE ${POP_BUILD}/03_training_loop)  # for tables_py.h
  target_link_libraries(pop-fuzz PRIVATE pop_common pop_pcre2)
  set_target_properties(pop-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${POP_BUILD}/bin)
endif()
