find_package(Threads REQUIRED)
halyard_room(runtime USES hy_finalize Threads::Threads ${CMAKE_DL_LIBS})
