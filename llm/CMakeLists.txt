# The production tool. pop_llm serves any model and needs only stage 03 and Muon; pop_llm_gpt adds
# what needs stage 05, and pop_llm_llama what needs stage 06. pop_llm_int8 has the 8-bit weights.
# Each file of programs/ is linked into the program of the stage that it is named after.

# The programs carry their Python scripts, so that they find them wherever they are copied.
foreach(path data/tables.py chat/template.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} script)
  cmake_path(GET path STEM name)
  file(CONFIGURE OUTPUT ${name}_py.h @ONLY
       CONTENT "constexpr char @name@_py[] = R\"py(@script@)py\";\n")
endforeach()
set_source_files_properties(data/data_file.cpp chat/template.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.cu)
list(FILTER files EXCLUDE REGEX "^(programs|tests)/")
set(int8 ${files})
list(FILTER int8 INCLUDE REGEX "^int8/")
list(FILTER files EXCLUDE REGEX "^int8/")
set(of_the_gpt "huggingface/|shards/|byte_pair|gpt2|commands/(describe|experiments|prepare|tokenize)")
string(APPEND of_the_gpt "|parallel/(fast|lessons|job|launch|mpi|split|watchdog)")
set(of_the_llama "models/llama|chat|commands/merge")
set(llama ${files})
list(FILTER llama INCLUDE REGEX ${of_the_llama})
list(FILTER files EXCLUDE REGEX ${of_the_llama})
set(general ${files})
list(FILTER general EXCLUDE REGEX ${of_the_gpt})
list(FILTER files INCLUDE REGEX ${of_the_gpt})

# Most files run for a moment, and include nlohmann/json, which is slow to compile. So they are
# compiled as one, without optimisation. Those that go through all the data or weights are not.
file(GLOB_RECURSE busy CONFIGURE_DEPENDS data/*.cpp checkpoint/huggingface/*.cpp)
set_source_files_properties(${busy} checkpoint/safetensors.cpp commands/prepare.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
# It calls stage 05's lesson, which only that stage's program has.
set_source_files_properties(commands/experiments.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
function(pop_llm_library name)
  pop_library(${name} ${ARGN})
  target_compile_options(${name}_library_host PRIVATE -O0)
  set_target_properties(${name}_library_host PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

function(pop_commands stage library)
  pop_host_objects(${stage}_commands SOURCES programs/${stage}.cpp)
  foreach(flavour ${POP_FLAVOURS})
    pop_flavoured(program ${stage} ${flavour})
    pop_flavoured(flavoured pop_${library} ${flavour})
    target_sources(${program} PRIVATE ${${stage}_commands_native})
    target_link_libraries(${program} PRIVATE ${flavoured})
  endforeach()
endfunction()

if(NOT TARGET pop_muon)
  add_subdirectory(${POP_ROOT}/06_llama/muon ${POP_BUILD}/06_llama/muon)
endif()
pop_llm_library(llm FILES ${general} USES muon 03_training_loop LINK pop_archive pop_zlib)
pop_commands(03_training_loop llm)
if(TARGET 05_gpt_mini)
  include(parallel/libraries.cmake)
  pop_llm_library(llm_gpt FILES ${files} USES llm 05_gpt_mini
                  LINK pop_pcre2 pop_utf8proc pop_parallel)
  pop_commands(05_gpt_mini llm_gpt)
endif()
if(TARGET 06_llama)
  pop_library(llm_int8 FILES ${int8} USES 06_llama)
  pop_llm_library(llm_llama FILES ${llama} USES llm_gpt llm_int8)
  pop_commands(06_llama llm_llama)
endif()

pop_tests(llm USES llm_llama PROGRAMS 03_training_loop 05_gpt_mini 06_llama
          LINK pop_pcre2 pop_utf8proc pop_archive pop_zlib)
