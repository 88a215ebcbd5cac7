slicegate_library(slicegate_service admin_service.cpp consumer_namespace.cpp device_service.cpp
                  downlink_service.cpp group_monitor.cpp message_index.cpp message_service.cpp
                  monitor.cpp rotation.cpp shard.cpp subscription.cpp token_service.cpp)
target_link_libraries(slicegate_service PUBLIC slicegate_pipeline)
