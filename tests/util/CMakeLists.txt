tamis_add_test(util_test
  bloom_test.cc
  encoding_test.cc
  key_test.cc
  memory_test.cc
  ribbon_test.cc)
