# sparsecore_embed_web(TARGET): gives it WebFiles(), which holds the files of server/web as they are.
function(sparsecore_embed_web target)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/server/web/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    file(READ ${file} text)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set(source ${PROJECT_BINARY_DIR}/generated/web_files.cc)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "server/http/web_page.h"
std::span<const sparsecore::WebFile> sparsecore::WebFiles() {
  static constexpr WebFile kFiles[] = {@entries@};
  return kFiles;
}
]])
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
