slicegate_library(slicegate_pipeline committer.cpp batch_queue.cpp counters.cpp downlink_finder.cpp
                  downlink_sender.cpp entry.cpp group_counts.cpp
                  inspector.cpp traffic_key_cache.cpp last_events.cpp opener.cpp
                  pipeline.cpp raw_batch.cpp raw_calls.cpp raw_rules.cpp
                  refusals.cpp replier.cpp shard.cpp source_scores.cpp window.cpp windows.cpp)
target_link_libraries(slicegate_pipeline PUBLIC slicegate_frame slicegate_journal slicegate_keystore)
