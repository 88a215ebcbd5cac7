# The sources in library/src/ that every processor shares.

set(portable_sources
    aes/ccm.c aes/hardware.c ascon/aead.c ciphers/led.c ciphers/piccolo.c listener/exchange.c
    listener/handled.c listener/key_change.c listener/listener.c listener/reply.c listener/stores.c
    protocol/counters.c protocol/device.c protocol/eax.c protocol/frame.c protocol/identity.c
    protocol/layout.c protocol/send.c protocol/serial.c)
