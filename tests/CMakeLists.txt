find_package(nlohmann_json REQUIRED)

# A GoogleTest program whose cases ctest runs one by one.
function(slicegate_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE SLICEGATE_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock_main
                                        nlohmann_json::nlohmann_json)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 600 LABELS ${name})
endfunction()

include(support/fewer_kernels.cmake)

add_subdirectory(bench)
add_subdirectory(constant_time)
add_subdirectory(crypto)

if(SLICEGATE_DAEMON)
  set(CMAKE_UNITY_BUILD ${SLICEGATE_UNITY})
  add_subdirectory(support)
  add_subdirectory(util)
  add_subdirectory(keystore)
  add_subdirectory(journal)
  add_subdirectory(pipeline)
  add_subdirectory(fuzz)
  add_subdirectory(daemon)
  add_subdirectory(cluster)
  unset(CMAKE_UNITY_BUILD)
endif()

if(SLICEGATE_FIRMWARE)
  add_subdirectory(firmware)
endif()
