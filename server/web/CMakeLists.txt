find_file(QUARRY_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js DOC "Chart.js 3, for the live page")
if(NOT QUARRY_CHART_JS)
  message(STATUS "The live page will have no plot: install libjs-chart.js, or set QUARRY_CHART_JS to a chart.min.js")
  set(QUARRY_CHART_JS /dev/null)
endif()

file(GLOB assets CONFIGURE_DEPENDS assets/*.css assets/*.html assets/*.js assets/*.svg)
add_custom_command(
  OUTPUT assets.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${assets}" -DCHART_JS=${QUARRY_CHART_JS} -DOUTPUT=assets.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${assets} embed.cmake
  VERBATIM)

add_library(quarry_web STATIC
  ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp api.cpp estimator.cpp history.cpp http_server.cpp job_list_cache.cpp
  metrics.cpp page.cpp progress_tracker.cpp query.cpp replies.cpp survey.cpp)
# Beast is slow to compile, and to optimise, and the assets change more often than the code.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/assets.cpp http_server.cpp PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Og)
target_link_libraries(quarry_web
  PUBLIC quarry_listener
  PRIVATE quarry_statistics nlohmann_json::nlohmann_json OpenSSL::SSL PkgConfig::PROMETHEUS Threads::Threads)
