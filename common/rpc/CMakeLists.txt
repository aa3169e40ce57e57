add_library(quarry_sha256 STATIC file_digests.cpp sha256.cpp)
target_link_libraries(quarry_sha256 PRIVATE quarry_system OpenSSL::Crypto fmt::fmt)

add_library(quarry_rpc STATIC address.cpp blob_transfer.cpp certificate.cpp connection.cpp credentials.cpp)
target_link_libraries(quarry_rpc PUBLIC quarry_services quarry_sha256 PRIVATE quarry_system OpenSSL::Crypto)
