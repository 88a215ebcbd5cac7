slicegate_test(keystore_test
  SOURCES downlink_store_test.cpp exports_test.cpp grace_test.cpp importer_test.cpp key_file_test.cpp
          keystore_test.cpp workbook_test.cpp
  LIBRARIES slicegate_keystore PkgConfig::zip)
