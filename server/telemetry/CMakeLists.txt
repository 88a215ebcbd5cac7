slicegate_library(slicegate_telemetry http.cpp logging.cpp metrics.cpp)
target_link_libraries(slicegate_telemetry PUBLIC slicegate_net slicegate_service prometheus-cpp::core
                      PRIVATE spdlog::spdlog)
