include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR}/sparsecore)
set(manual ${CMAKE_INSTALL_DATADIR}/doc/sparsecore)

install(TARGETS sparsecore sparsecore-load)
install(DIRECTORY deploy DESTINATION ${data} USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(DIRECTORY proto DESTINATION ${data} FILES_MATCHING PATTERN *.proto)
install(FILES packaging/sparsecore.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES LICENSE README.md DESTINATION ${manual})
install(DIRECTORY docs DESTINATION ${manual})

# The manual links to these as it does in the checkout.
foreach(folder IN ITEMS deploy proto)
  set(link ${PROJECT_BINARY_DIR}/manual-links/${folder})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/manual-links)
  file(CREATE_LINK ../../sparsecore/${folder} ${link} SYMBOLIC)
  install(FILES ${link} DESTINATION ${manual})
endforeach()

# This is decided at install time, since --prefix may be given then, and since a configuration that
# is already there belongs to the operator.
install(CODE "set(configuration [[${PROJECT_SOURCE_DIR}/deploy/sparsecore.toml]])")
install(CODE [[
  string(REGEX REPLACE "^/usr/?$" "" base "${CMAKE_INSTALL_PREFIX}")
  if(EXISTS "$ENV{DESTDIR}${base}/etc/sparsecore/sparsecore.toml")
    message(STATUS "Keeping: $ENV{DESTDIR}${base}/etc/sparsecore/sparsecore.toml")
  else()
    file(INSTALL "${configuration}" DESTINATION "${base}/etc/sparsecore")
  endif()
]])
