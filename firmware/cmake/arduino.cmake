# Builds the example sketches for an Uno into arduino/NAME/, if arduino-builder is installed.

find_program(ARDUINO_BUILDER arduino-builder)
if(NOT ARDUINO_BUILDER)
  return()
endif()

foreach(name Sensor SendOnly)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/arduino/${name})
  set(sketch ${CMAKE_CURRENT_SOURCE_DIR}/library/examples/${name}/${name}.ino)
  file(MAKE_DIRECTORY ${folder})

  # Debian 12's Arduino core uses DECIMAL_DIG, which its avr-gcc leaves undefined in C++.
  add_custom_command(
    OUTPUT ${folder}/${name}.ino.elf
    COMMAND ${ARDUINO_BUILDER} -compile -quiet -hardware /usr/share/arduino/hardware
            -hardware /usr/share/arduino-builder -tools /usr/bin -fqbn arduino:avr:uno
            -prefs compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__
            -libraries ${CMAKE_CURRENT_SOURCE_DIR} -build-path ${folder} ${sketch}
    DEPENDS ${sketch} library/src/slicegate_arduino.h
            ${CMAKE_CURRENT_BINARY_DIR}/atmega328p/libslicegate.a
    VERBATIM)
  list(APPEND avr_images ${folder}/${name}.ino.elf)
endforeach()
