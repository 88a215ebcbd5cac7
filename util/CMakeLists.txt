slicegate_library(slicegate_util hex.cpp)

if(SLICEGATE_DAEMON)
  slicegate_library(slicegate_system address.cpp checked_clock.cpp periodic_task.cpp cpu_count.cpp
                    data_files.cpp disk_reserve.cpp error.cpp files.cpp id_index.cpp invariant.cpp log.cpp
                    paged_array.cpp sealing.cpp shell_command.cpp text.cpp thread_pool.cpp)
  target_link_libraries(slicegate_system PUBLIC slicegate_util fmt::fmt PkgConfig::sodium
                                                Threads::Threads PRIVATE PkgConfig::utf8proc)
  target_compile_definitions(slicegate_system PUBLIC SLICEGATE_VERSION="${PROJECT_VERSION}")

  slicegate_library(slicegate_command_line command_line.cpp)
  target_link_libraries(slicegate_command_line PUBLIC slicegate_system PRIVATE CLI11::CLI11)
endif()
