target_sources(sparsecore_engine PRIVATE
  ascend_backend.cc
  cann/library.cc
  cann/operators.cc
  cann/resources.cc
  card/card.cc
  card/card_trainer.cc
  card/device_stream.cc
  card/device_training.cc
  card/operator_checks.cc
  card/session.cc
  card/work_queue.cc
  model/dense_model.cc
  model/device_network.cc
  model/device_pass.cc
  model/padded_batch.cc
  model/parameter_layout.cc
  model/probe.cc)
target_link_libraries(sparsecore_engine
  PUBLIC absl::inlined_vector absl::time
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

if(SPARSECORE_CANN_DIR)
  add_library(cann_header_check OBJECT cann/header_check.cc)
  target_include_directories(cann_header_check PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(cann_header_check SYSTEM PRIVATE
    ${SPARSECORE_CANN_DIR}/include
    ${SPARSECORE_CANN_DIR}/include/aclnn
    # Where 8.1 keeps the operators' headers.
    ${SPARSECORE_CANN_DIR}/opp/built-in/op_impl/ai_core/tbe/op_api/include)
  add_dependencies(sparsecore_engine cann_header_check)
endif()

if(SPARSECORE_ASCEND_KERNEL)
  find_program(BISHENG bisheng REQUIRED
    HINTS ${SPARSECORE_CANN_DIR} PATH_SUFFIXES bin compiler/ccec_compiler/bin)
  find_path(PTO_INCLUDE_DIR pto/pto-inst.hpp REQUIRED HINTS ${SPARSECORE_CANN_DIR}/include)
  set(kernel ${PROJECT_BINARY_DIR}/libsparsecore_gather.so)
  add_custom_command(OUTPUT ${kernel}
    COMMAND ${BISHENG} -xcce --cce-aicore-arch=dav-c220-vec -DMEMORY_BASE -O2 -std=gnu++17
      -mllvm -cce-aicore-stack-size=0x8000 -mllvm -cce-aicore-function-stack-size=0x8000
      -I${PROJECT_SOURCE_DIR} -I${PTO_INCLUDE_DIR} -I${SPARSECORE_CANN_DIR}/include
      -fPIC --shared ${CMAKE_CURRENT_SOURCE_DIR}/kernel/gather.cc -o ${kernel}
      -L${SPARSECORE_CANN_DIR}/lib64 -lruntime -lstdc++
    DEPENDS kernel/gather.cc kernel/gather.h)
  add_custom_target(ascend_kernel ALL DEPENDS ${kernel})
  install(FILES ${kernel} TYPE LIB)
endif()
