# Laid out as CANN 8.5 is. Without the pair of operator libraries it is laid out as 8.1.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/cann-double)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(cann_double SHARED arithmetic.cc control.cc machine.cc two_phases.cc)
target_include_directories(cann_double PUBLIC ${PROJECT_SOURCE_DIR})
# Its loops are plain, so the compiler has to vectorise them.
target_compile_options(cann_double PRIVATE -O3)
add_custom_target(cann_double_libraries)

foreach(name IN ITEMS ascendcl nnopbase opapi_math opapi_nn)
  add_library(${name}_objects OBJECT ${name}.cc)
  target_compile_options(${name}_objects PRIVATE -O3)
  target_link_libraries(${name}_objects PUBLIC cann_double ${CMAKE_DL_LIBS})
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE ${name}_objects)
  add_dependencies(cann_double_libraries ${name})
endforeach()

target_sources(ascendcl_objects PRIVATE graphs.cc)
target_sources(opapi_nn_objects PRIVATE opapi_nn_training.cc)

add_library(sparsecore_gather SHARED gather_kernel.cc)
target_link_libraries(sparsecore_gather PRIVATE cann_double)
add_dependencies(cann_double_libraries sparsecore_gather)

add_library(opapi SHARED)
target_link_libraries(opapi PRIVATE opapi_math_objects opapi_nn_objects)
add_dependencies(cann_double_libraries opapi)
