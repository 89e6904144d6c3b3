tamis_add_test(db_test
  features_test.cc
  memstore_test.cc
  picker_test.cc
  record_file_test.cc
  store_test.cc)
