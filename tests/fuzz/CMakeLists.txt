# scripts/fuzz builds and runs these, with clang. Other builds only list them, for clang-tidy.
option(SLICEGATE_FUZZ "Compile only the scalar kernels, for the fuzz targets" OFF)

add_custom_target(fuzz_targets)

function(slicegate_fuzz_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp ${arg_SOURCES})
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_definitions(fuzz_${name}
                             PRIVATE SLICEGATE_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
  target_link_libraries(fuzz_${name} PRIVATE ${arg_LIBRARIES} slicegate_absent_kernels
                                             nlohmann_json::nlohmann_json)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzz_targets fuzz_${name})
endfunction()

add_library(fuzz_disk OBJECT EXCLUDE_FROM_ALL ../pipeline/faulty_disk.cpp)
target_link_libraries(fuzz_disk PUBLIC slicegate_journal)

set(firmware ${PROJECT_SOURCE_DIR}/firmware)
slicegate_fuzz_target(cursor LIBRARIES slicegate_journal)
slicegate_fuzz_target(datagram LIBRARIES slicegate_pipeline fuzz_disk)
slicegate_fuzz_target(journal_entries LIBRARIES slicegate_pipeline)
slicegate_fuzz_target(journal_files LIBRARIES fuzz_disk)
slicegate_fuzz_target(key_file LIBRARIES slicegate_key_file)
slicegate_fuzz_target(slip LIBRARIES slicegate_util
                      SOURCES ${firmware}/tools/slip.cpp ${firmware}/library/src/protocol/serial.c)

if(NOT SLICEGATE_FUZZ)
  return()
endif()

# The rest keeps the build short. The ciphers parse nothing, and no target has threads.
slicegate_keep_kernels(scalar)
target_compile_options(slicegate_kernels_scalar PRIVATE -fno-sanitize=all -O1 -g0)
target_compile_options(slicegate_crypto PRIVATE -fno-sanitize=fuzzer-no-link)
get_target_property(stages slicegate_pipeline SOURCES)
list(FILTER stages EXCLUDE REGEX "^(batch_queue|pipeline|raw_batch|raw_calls|shard|traffic_key_cache)\\.cpp")
set_property(TARGET slicegate_pipeline PROPERTY SOURCES ${stages})
