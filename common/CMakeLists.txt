# quarry_schema is the messages and the rules of a job; quarry_rpc adds gRPC, whose headers are slow.

set(generated ${PROJECT_BINARY_DIR}/generated)
set(services admin blobs jobs tasks)
set(schemas rule job result pool ${services})
foreach(name IN LISTS schemas)
  list(APPEND schema_files ${PROJECT_SOURCE_DIR}/proto/quarry/v1/${name}.proto)
  list(APPEND message_code ${generated}/quarry/v1/${name}.pb.cc ${generated}/quarry/v1/${name}.pb.h)
endforeach()
foreach(name IN LISTS services)
  list(APPEND service_code ${generated}/quarry/v1/${name}.grpc.pb.cc ${generated}/quarry/v1/${name}.grpc.pb.h)
endforeach()

file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${message_code} ${service_code}
  COMMAND ${PROTOC} -I${PROJECT_SOURCE_DIR}/proto --cpp_out=${generated} --grpc_out=${generated}
          --plugin=protoc-gen-grpc=${GRPC_PLUGIN} ${schema_files}
  DEPENDS ${schema_files})
set_source_files_properties(${message_code} ${service_code} PROPERTIES COMPILE_OPTIONS "-w;-O1"
                            SKIP_UNITY_BUILD_INCLUSION ON)

add_library(quarry_messages STATIC ${message_code})
target_include_directories(quarry_messages SYSTEM PUBLIC ${generated})
target_compile_definitions(quarry_messages PUBLIC QUARRY_VERSION="${PROJECT_VERSION}")
target_link_libraries(quarry_messages PUBLIC PkgConfig::PROTOBUF fmt::fmt)

add_library(quarry_services STATIC ${service_code})
target_link_libraries(quarry_services PUBLIC quarry_messages PkgConfig::GRPC)

add_subdirectory(job)
add_subdirectory(job_file)
add_subdirectory(rpc)
add_subdirectory(statistics)
add_subdirectory(system)
