include(GoogleTest)

add_subdirectory(cann_double)
add_subdirectory(engine)
add_subdirectory(trainer)
add_subdirectory(simulator)
if(NOT SPARSECORE_SERVER)
  return()
endif()

add_subdirectory(server)
add_subdirectory(e2e)
add_subdirectory(durability)

add_test(NAME RealSyslogClients
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/clients/syslog.sh $<TARGET_FILE:sparsecore>)
set_tests_properties(RealSyslogClients PROPERTIES TIMEOUT 600)

add_test(NAME RealHttpClients
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/clients/http.sh $<TARGET_FILE:sparsecore>)
add_test(NAME WebPageInChromium
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/web/page_test.py $<TARGET_FILE:sparsecore>)
set_tests_properties(RealHttpClients WebPageInChromium PROPERTIES
  TIMEOUT 900 ENVIRONMENT PYTHONDONTWRITEBYTECODE=1)

add_test(NAME KafkaWithKcat
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/clients/kafka.sh $<TARGET_FILE:sparsecore>)
set_tests_properties(KafkaWithKcat PROPERTIES TIMEOUT 600)

add_test(NAME ShipperRecipes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/clients/recipes.py)

add_test(NAME RealHaproxy
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/clients/haproxy.sh $<TARGET_FILE:sparsecore>)
set_tests_properties(RealHaproxy PROPERTIES TIMEOUT 600)

add_test(NAME RealPrometheus
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/monitoring/prometheus.sh $<TARGET_FILE:sparsecore>)
set_tests_properties(RealPrometheus PROPERTIES TIMEOUT 600)
if(EXISTS /etc/debian_version AND NOT SPARSECORE_SANITIZE)
  add_test(NAME InstalledFilesAndDebianPackage
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/package.sh ${PROJECT_BINARY_DIR})
endif()
