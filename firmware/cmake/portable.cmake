# The sources in library/src/ that every processor shares.

set(portable_sources
    ciphers/led.c ciphers/piccolo.c protocol/counters.c protocol/device.c protocol/frame.c
    protocol/identity.c protocol/layout.c protocol/send.c protocol/serial.c)
