tamis_add_test(table_test page_fetch_test.cc table_test.cc)
