# The page's files become one string of the commands. A script may use what an earlier one defines.
set(style_files base.css stepper.css charts.css)
set(script_files dom.js listing.js playback.js request.js footprint.js transport.js warps.js
    stepper.js findings.js costs.js launches.js roofline.js timeline.js main.js)
foreach(part style script)
  set(${part}s "")
  foreach(file ${${part}_files})
    file(READ page/${file} text)
    string(APPEND ${part}s "${text}\n")
  endforeach()
endforeach()
file(READ page/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT pop_report_page.hpp @ONLY
     CONTENT "constexpr const char* report_page = R\"page(@page@)page\";\n")
file(GLOB page_files CONFIGURE_DEPENDS page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pop_report STATIC EXCLUDE_FROM_ALL ${sources})
target_include_directories(pop_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(pop_report PRIVATE -O0 -Wno-overlength-strings)
target_link_libraries(pop_report PUBLIC pop_runner PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(pop_report PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
