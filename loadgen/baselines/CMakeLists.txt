add_executable(slicegate-baseline bare_publisher.cpp bare_servers.cpp delivered_path.cpp
               idle_calls.cpp main.cpp sender.cpp subscribers.cpp)
target_link_libraries(slicegate-baseline PRIVATE slicegate_fleet nlohmann_json::nlohmann_json
                      PkgConfig::mosquitto)
