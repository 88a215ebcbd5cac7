slicegate_library(slicegate_daemon backup.cpp clustered.cpp daemon.cpp data_folder.cpp migrate.cpp
                  given_key.cpp ownership.cpp restore.cpp service_notifier.cpp single.cpp)
target_link_libraries(slicegate_daemon PUBLIC slicegate_cluster slicegate_rpc slicegate_telemetry slicegate_udp
                      PRIVATE nlohmann_json::nlohmann_json PkgConfig::systemd)
