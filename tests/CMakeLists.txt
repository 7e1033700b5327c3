include(GoogleTest)

add_subdirectory(engine)
add_subdirectory(trainer)
add_subdirectory(simulator)
add_subdirectory(server)
add_subdirectory(e2e)
