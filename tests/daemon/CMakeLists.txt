slicegate_library(slicegate_test_gateway any_call.cpp gateway.cpp raw_client.cpp)
target_link_libraries(slicegate_test_gateway PUBLIC slicegate_client slicegate_test_daemon GTest::gmock
                      PkgConfig::nghttp2)
target_compile_definitions(slicegate_test_gateway PRIVATE SLICEGATE_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")

add_library(receive_faults MODULE receive_faults.cpp)
target_link_libraries(receive_faults PRIVATE PkgConfig::uring ${CMAKE_DL_LIBS})

slicegate_test(daemon_test
  SOURCES access_test.cpp api_test.cpp cipher_messages_test.cpp ciphers_test.cpp clock_test.cpp
          faults_test.cpp fleet_test.cpp identify_test.cpp large_import_test.cpp loadgen_test.cpp
          messages_test.cpp mistakes_test.cpp offline_test.cpp
          released_test.cpp startup_test.cpp storage_test.cpp subscribe_response_test.cpp
          sealing_command_test.cpp systemd_test.cpp udp_recovery_test.cpp udp_test.cpp
  LIBRARIES slicegate_daemon slicegate_rpc slicegate_test_gateway)
target_compile_definitions(daemon_test PRIVATE SLICEGATE_RECEIVE_FAULTS="$<TARGET_FILE:receive_faults>")
add_dependencies(daemon_test receive_faults slicegate-loadgen)

slicegate_test(sharing_test
  SOURCES call_table_test.cpp group_health_test.cpp groups_test.cpp reading_test.cpp
          scoped_tokens_test.cpp
  LIBRARIES slicegate_test_gateway)
gtest_discover_tests(sharing_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_PREFIX AsReplica.
  TEST_FILTER -*Single*
  PROPERTIES TIMEOUT 600 LABELS sharing_test ENVIRONMENT TEST_AS_REPLICA=1)

slicegate_test(downlink_test SOURCES downlinks_test.cpp over_the_air_test.cpp
  LIBRARIES slicegate_test_gateway)
gtest_discover_tests(downlink_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_PREFIX AsReplica.
  TEST_FILTER -*Single*
  PROPERTIES TIMEOUT 600 LABELS downlink_test ENVIRONMENT TEST_AS_REPLICA=1)

slicegate_test(callers_test
  SOURCES budget_test.cpp callers_test.cpp connections_test.cpp logging_test.cpp
  LIBRARIES slicegate_rpc slicegate_test_gateway ZLIB::ZLIB)

# What devices, apps and commands see must also hold of a replica; see tests/support/daemon.h.
set(alike Access.* Api* CiphersTest.* FleetTest.* *LoadgenTest.* MessagesTest.* MistakesTest.* *UdpTest.*)
# These rest on the data folder, on one daemon's settings, or on an order across devices.
set(single *RevokingAToken* *FailsIfAnAcknowledged* *RetentionSays* *TailStartsWhere*
           *AFollowerResumes* *AScriptCommits*)
string(REPLACE ";" ":" filter "${alike}-${single}")
gtest_discover_tests(daemon_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_PREFIX AsReplica.
  TEST_FILTER ${filter}
  PROPERTIES TIMEOUT 600 LABELS daemon_test ENVIRONMENT TEST_AS_REPLICA=1)
