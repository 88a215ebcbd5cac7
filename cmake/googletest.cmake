# GoogleTest as installed, or from its source where none is installed for the target CPU.

set(SLICEGATE_GTEST_SOURCE "" CACHE PATH "GoogleTest's source, to build it along with the tests")

if(SLICEGATE_GTEST_SOURCE)
  set(INSTALL_GTEST OFF)
  add_subdirectory(${SLICEGATE_GTEST_SOURCE} googletest EXCLUDE_FROM_ALL SYSTEM)
  foreach(library gtest gmock gmock_main)
    target_compile_options(${library} PRIVATE -O0 -w) # the tests spend no time there
  endforeach()
else()
  find_package(GTest REQUIRED)
endif()
include(GoogleTest)
