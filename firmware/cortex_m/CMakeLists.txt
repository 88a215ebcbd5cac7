# The device library for Cortex-M. It is a project of its own, since it needs another compiler than
# the daemon's. A firmware project adds this folder, and links `slicegate::device`.

cmake_minimum_required(VERSION 3.25)
project(slicegate_cortex_m LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL)
  add_compile_options(-Wall -Wextra -Wshadow -Wconversion)
endif()

include(../cmake/portable.cmake)
list(TRANSFORM portable_sources PREPEND ../library/src/)

add_library(slicegate_device STATIC ${portable_sources} src/katan64.c src/prince.c
            src/present/ciphers.c src/present/masked.c src/present/plain.c)
add_library(slicegate::device ALIAS slicegate_device)
set_target_properties(slicegate_device PROPERTIES OUTPUT_NAME slicegate C_STANDARD 11)
target_include_directories(slicegate_device PUBLIC ../library/src src)
target_link_options(slicegate_device INTERFACE -Wl,--gc-sections)
# These come after a project's own flags, so that it gets the code as the tests examine it.
target_compile_options(slicegate_device PRIVATE -O2 -fno-lto -ffunction-sections -fdata-sections)

if(PROJECT_IS_TOP_LEVEL)
  include(board/images.cmake)
endif()
