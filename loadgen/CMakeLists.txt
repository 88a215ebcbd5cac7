# The simulated devices, which the baselines use too.
slicegate_library(slicegate_fleet fleet.cpp listeners.cpp sealer.cpp)
target_link_libraries(slicegate_fleet PUBLIC slicegate_client slicegate_frame)

add_executable(slicegate-loadgen channel_simulator.cpp checker.cpp daemon_counts.cpp
               decrypt_link.cpp downlink_load.cpp downlink_queue.cpp html_report.cpp ingest_link.cpp
               json_report.cpp main.cpp options.cpp pacer.cpp plot.cpp receiver.cpp rotation.cpp
               run.cpp summary.cpp udp_link.cpp)
target_link_libraries(slicegate-loadgen PRIVATE slicegate_fleet nlohmann_json::nlohmann_json)
