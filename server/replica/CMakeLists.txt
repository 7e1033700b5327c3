target_sources(sparsecore_server PRIVATE
  follower.cc mirror.cc primary_link.cc relayed_sample.cc replica_admin.cc replication_service.cc
  roster.cc)
target_link_libraries(sparsecore_server PUBLIC sparsecore_replication_proto)
