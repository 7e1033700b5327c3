include(GoogleTest)

add_subdirectory(engine)
add_subdirectory(trainer)
add_subdirectory(simulator)
if(NOT SPARSECORE_SERVER)
  return()
endif()

add_subdirectory(server)
add_subdirectory(e2e)
