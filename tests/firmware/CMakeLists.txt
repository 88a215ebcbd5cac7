if(NOT TARGET slicegate_simulator)
  message(STATUS "The firmware's tests need SLICEGATE_DAEMON, and are left out")
  return()
endif()

slicegate_test(firmware_test
  SOURCES bridge_test.cpp cipher_test.cpp cost_test.cpp counter_test.cpp downlink_test.cpp
          hardware_aes_test.cpp image_test.cpp listener_storage_test.cpp portable_test.cpp
          protocol_test.cpp sensor_test.cpp support.cpp
  LIBRARIES slicegate_simulator slicegate_device slicegate_crypto slicegate_test_daemon)

slicegate_test(firmware_commands_test
  SOURCES eeprom_command_test.cpp end_to_end_test.cpp
  LIBRARIES slicegate_simulator slicegate_test_daemon)
target_compile_definitions(firmware_commands_test
                           PRIVATE SLICEGATE_DEMO_AVR="${PROJECT_SOURCE_DIR}/scripts/demo-avr")
add_dependencies(firmware_commands_test slicegate-avr-sim slicegate-bridge slicegate-eeprom)
