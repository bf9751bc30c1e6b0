add_library(fake_gpu STATIC fake_gpu.c)
target_link_libraries(fake_gpu PUBLIC hy_device)
halyard_unit_tests(USES fake_gpu)
