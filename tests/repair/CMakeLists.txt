tamis_add_test(repair_test
  bit_flip_test.cc
  repair_test.cc
  specimen.cc
  verify_test.cc)
