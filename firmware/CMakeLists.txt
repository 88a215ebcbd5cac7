# The device library and its examples for AVR, and the host tools that go with them.

include(cmake/avr.cmake)
include(cmake/portable.cmake)

set(avr_sources
    aes.S aes_cipher.c ascon.S eeprom.c katan64.S katan64_cipher.c listener_eeprom.c present_cipher.c
    present_planes.S present_sbox.S present_sliced.S present_small.S prince.S prince_cipher.c
    transpose.S)
list(TRANSFORM portable_sources PREPEND library/src/)
list(TRANSFORM avr_sources PREPEND library/src/avr/)

set(variants present80 present80_fast present128 present128_fast katan64 prince led64 led80
             led80_alt led96 led128 piccolo80 piccolo128 aes128 aes128_hardware ascon_aead128)
set(chips attiny85 atmega328p)
set(clocks_hz 8000000 16000000)

foreach(chip clock_hz IN ZIP_LISTS chips clocks_hz)
  avr_library(${chip} ${portable_sources} ${avr_sources})
  foreach(variant IN LISTS variants)
    set(cipher -DCIPHER=slicegate_${variant})
    set(sensor FLAGS ${cipher} -DF_CPU=${clock_hz}UL
               SOURCES examples/sensor/sensor.c examples/sensor/${chip}.c)
    # The round keys of these variants leave an ATtiny85 too little stack to listen.
    if("${chip}-${variant}" MATCHES "^attiny85-(.*_fast|katan64|prince)$")
      set(link send_only.c)
    else()
      set(link listening.c)
      avr_program(${chip} listener-${variant} SOURCES simulator/probe.c FLAGS ${cipher} -DLISTENS
                  KEEP probe_device probe_schedule probe_cipher probe_receiver slicegate_seal
                       slicegate_listener_start slicegate_listener_send)
    endif()
    # The fast forms leave an ATtiny85 too little stack even to send. Neither chip has AES hardware.
    if(NOT "${chip}-${variant}" MATCHES "^attiny85-.*_fast$|_hardware$")
      avr_program(${chip} sensor-${variant} ${sensor} examples/sensor/${link})
      avr_program(${chip} send_only-${variant} ${sensor} examples/sensor/send_only.c)
    endif()
    avr_program(${chip} probe-${variant} SOURCES simulator/probe.c FLAGS ${cipher}
                KEEP probe_device probe_schedule probe_cipher slicegate_start slicegate_send
                     slicegate_serial_send slicegate_serial_receive)
  endforeach()
endforeach()
# This program has no protocol code, so that its size is the cipher's.
avr_program(atmega328p bare-ascon_aead128 SOURCES simulator/probe.c
            FLAGS -DCIPHER=slicegate_ascon_aead128 KEEP probe_cipher)
include(cmake/arduino.cmake)
add_custom_target(slicegate_avr_images ALL DEPENDS ${avr_images})

# The host's compiler keeps the portable sources portable, and the tools use their layout.c.
slicegate_library(slicegate_device ${portable_sources})
set_target_properties(slicegate_device PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
target_compile_options(slicegate_device PRIVATE -Wpedantic)

# The host tools use the daemon's system calls and its reader of key files.
if(NOT SLICEGATE_DAEMON)
  return()
endif()

find_path(SIMAVR_INCLUDE sim_avr.h PATH_SUFFIXES simavr REQUIRED)
find_library(SIMAVR_LIBRARY simavr REQUIRED)

slicegate_library(slicegate_firmware_tools tools/bridge.cpp tools/eeprom_dump.cpp
                  tools/eeprom_image.cpp tools/intel_hex.cpp tools/key_row.cpp
                  tools/serial_port.cpp tools/slip.cpp)
target_link_libraries(slicegate_firmware_tools PUBLIC slicegate_key_file PRIVATE slicegate_device)
target_compile_definitions(slicegate_firmware_tools
                           PUBLIC SLICEGATE_FIRMWARE_DIR="${CMAKE_CURRENT_BINARY_DIR}")

slicegate_library(slicegate_simulator simulator/chip.cpp simulator/listener_probe.cpp
                  simulator/measure.cpp simulator/probe.cpp simulator/program.cpp
                  simulator/serial_line.cpp)
target_include_directories(slicegate_simulator SYSTEM PRIVATE ${SIMAVR_INCLUDE})
target_link_libraries(slicegate_simulator PUBLIC slicegate_firmware_tools PRIVATE ${SIMAVR_LIBRARY})
add_dependencies(slicegate_simulator slicegate_avr_images)

add_executable(slicegate-eeprom tools/eeprom_main.cpp)
target_link_libraries(slicegate-eeprom PRIVATE slicegate_firmware_tools CLI11::CLI11)

add_executable(slicegate-bridge tools/bridge_main.cpp)
target_link_libraries(slicegate-bridge PRIVATE slicegate_firmware_tools CLI11::CLI11
                                               nlohmann_json::nlohmann_json)

add_executable(slicegate-avr-sim simulator/simulate_main.cpp)
target_link_libraries(slicegate-avr-sim PRIVATE slicegate_simulator CLI11::CLI11)

add_executable(slicegate-avr-measure simulator/measure_main.cpp)
target_link_libraries(slicegate-avr-measure PRIVATE slicegate_simulator)
