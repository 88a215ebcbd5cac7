add_executable(slicegate access.cpp arguments.cpp backup.cpp bench.cpp config_file.cpp
               device_changes.cpp device_generate.cpp device_keys.cpp device_listing.cpp
               diagnosis.cpp downlink_send.cpp downlinks.cpp groups.cpp identify.cpp
               identify_search.cpp line_fields.cpp main.cpp migrate.cpp raw.cpp raw_line.cpp
               restore.cpp rotation.cpp serve.cpp setting_values.cpp settings.cpp status.cpp
               subscription.cpp tail.cpp tokens.cpp
               forward/command.cpp forward/daemon_link.cpp forward/downlink_commands.cpp
               forward/forwarder.cpp forward/health.cpp forward/mqtt_client.cpp
               forward/mqtt_destination.cpp forward/outbox.cpp forward/relay.cpp forward/sources.cpp
               forward/target.cpp forward/topics.cpp forward/webhook.cpp forward/webhook_headers.cpp)
target_link_libraries(slicegate PRIVATE slicegate_bench slicegate_client slicegate_daemon
                      nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus PkgConfig::curl
                      PkgConfig::mosquitto OpenSSL::Crypto)
