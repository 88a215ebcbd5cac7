# Arm's GNU toolchain, for the core named in SLICEGATE_CORE: cortex-m0plus, cortex-m3 or cortex-m4.

if(NOT SLICEGATE_CORE)
  message(FATAL_ERROR "Name the core: -DSLICEGATE_CORE=cortex-m0plus, cortex-m3 or cortex-m4")
endif()

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_C_FLAGS_INIT "-mthumb -mcpu=${SLICEGATE_CORE}")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SLICEGATE_CORE)
