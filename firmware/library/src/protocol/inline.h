// ALWAYS_INLINE marks a function that sending shares with listening. A call to it would cost flash
// and stack in a program that only sends.
#pragma once

#define ALWAYS_INLINE __attribute__((always_inline)) static inline
