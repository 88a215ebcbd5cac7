slicegate_library(slicegate_cluster asking.cpp charter.cpp host.cpp key_log.cpp landing.cpp load.cpp
                  members.cpp moving_in.cpp partitions.cpp peers.cpp replica.cpp router.cpp
                  shared.cpp)
target_link_libraries(slicegate_cluster PUBLIC slicegate_jetstream slicegate_pipeline
                      PRIVATE nlohmann_json::nlohmann_json)
