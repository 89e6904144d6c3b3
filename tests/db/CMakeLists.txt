tamis_add_test(db_test
  memstore_test.cc
  picker_test.cc
  record_file_test.cc)
