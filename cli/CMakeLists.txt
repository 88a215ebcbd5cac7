add_executable(slicegate access.cpp arguments.cpp backup.cpp bench.cpp config_file.cpp
               device_changes.cpp device_generate.cpp device_keys.cpp device_listing.cpp
               diagnosis.cpp downlink_send.cpp downlinks.cpp groups.cpp line_fields.cpp rotation.cpp
               identify.cpp identify_search.cpp setting_values.cpp main.cpp
               migrate.cpp raw.cpp raw_line.cpp restore.cpp serve.cpp settings.cpp status.cpp tail.cpp
               tokens.cpp)
target_link_libraries(slicegate PRIVATE slicegate_bench slicegate_client slicegate_daemon
                      nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
