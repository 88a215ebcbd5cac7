# Reading key files needs no database, so clients use it too.
slicegate_library(slicegate_key_file labels.cpp new_key.cpp key_file/aligned_table.cpp
                  key_file/collector.cpp key_file/columns.cpp key_file/csv_cells.cpp key_file/csv_rows.cpp
                  key_file/encoding.cpp key_file/headings.cpp key_file/id_list.cpp
                  key_file/json_records.cpp key_file/json_rows.cpp key_file/key_file.cpp
                  key_file/values.cpp key_file/workbook.cpp key_file/xml_archive.cpp)
target_link_libraries(slicegate_key_file PUBLIC slicegate_crypto slicegate_system
                      PRIVATE ${CSV_LIBRARY} nlohmann_json::nlohmann_json PkgConfig::expat PkgConfig::zip)

slicegate_library(slicegate_keystore audit_log.cpp change_log.cpp database.cpp device_store.cpp
                  downlink.cpp downlink_index.cpp downlink_rows.cpp downlink_store.cpp
                  downlink_upkeep.cpp
                  floors.cpp grace_periods.cpp group_store.cpp import_plan.cpp import_rules.cpp
                  importer.cpp key_hierarchy.cpp key_table.cpp keystore.cpp keystore_file.cpp
                  loading.cpp patch.cpp presealer.cpp rows.cpp scope.cpp staging.cpp token_store.cpp)
target_link_libraries(slicegate_keystore PUBLIC slicegate_key_file PRIVATE SQLite::SQLite3)
