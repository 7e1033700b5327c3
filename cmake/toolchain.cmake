set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# gRPC, Abseil and GoogleTest headers cost more to parse than our code does to compile, so presets
# that build from nothing compile a target's files together.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Contraction is off so that a feature's value does not depend on whether the processor has a fused
# multiply-add. The kernels ask for theirs by name.
add_compile_options(-Wall -Wextra -Wshadow -Wnon-virtual-dtor -ffp-contract=off -fno-math-errno
                    -fopenmp-simd)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 raises these falsely inside std::string and its own AVX-512 headers. Designated
  # initialisers leave out fields on purpose.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-missing-field-initializers)
endif()
if(SPARSECORE_WERROR)
  add_compile_options(-Werror)
endif()

if(SPARSECORE_SANITIZE)
  add_compile_options(-fsanitize=${SPARSECORE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -O0 -g1)
  add_link_options(-fsanitize=${SPARSECORE_SANITIZE})
  # Instrumented objects are large, and mold links them several times as fast.
  find_program(MOLD mold)
  if(MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()

if(SPARSECORE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -Wno-missing-field-initializers)
endif()
