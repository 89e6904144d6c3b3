tamis_add_test(table_test table_test.cc)
