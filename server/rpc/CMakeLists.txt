add_subdirectory(transport)

slicegate_library(slicegate_rpc admin_service.cpp cipher_messages.cpp cipher_service.cpp
                  device_messages.cpp device_service.cpp downlink_service.cpp feed_watcher.cpp
                  health_service.cpp import_handler.cpp ingest_request.cpp ingest_service.cpp message_service.cpp
                  messages.cpp reflection_service.cpp server.cpp subscribe_response.cpp
                  subscription_stream.cpp)
target_link_libraries(slicegate_rpc PUBLIC slicegate_rpc_transport
                      PRIVATE slicegate_api slicegate_standard_api)
