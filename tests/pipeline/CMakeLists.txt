slicegate_test(pipeline_test SOURCES batch_queue_test.cpp downlink_simulation.cpp
               faulty_disk.cpp flood_test.cpp
               gaps_test.cpp pipeline_test.cpp simulation.cpp simulation_test.cpp
               LIBRARIES slicegate_pipeline)
slicegate_test(pipeline_memory_test SOURCES memory_test.cpp LIBRARIES slicegate_pipeline)
