slicegate_library(slicegate_nats connection.cpp link.cpp stream.cpp)
target_link_libraries(slicegate_nats PUBLIC slicegate_system
                      PRIVATE PkgConfig::nats nlohmann_json::nlohmann_json)
