include(GoogleTest)

add_subdirectory(engine)
add_subdirectory(trainer)
add_subdirectory(simulator)
add_subdirectory(server)
