# Cross-compiles for 64-bit ARM with Debian's g++-aarch64-linux-gnu:
#   cmake -B build/arm --toolchain cmake/aarch64.cmake -DSLICEGATE_DAEMON=OFF

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64) # CPack would ask the machine that builds

# For ctest. A Cortex-A53 has nothing beyond ARMv8.0.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu cortex-a53 -L /usr/aarch64-linux-gnu)
