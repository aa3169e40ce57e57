# What every part of the build shares.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# The kernels ask for -O3 themselves; elsewhere it costs build time and gains nothing.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(QUARRY_KERNEL_OPTIMISATION -O3)

option(QUARRY_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
if(QUARRY_SANITIZE)
  # Their checks make optimising several times slower.
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -DNDEBUG -fsanitize=address,undefined -fno-sanitize-recover=all")
  set(QUARRY_KERNEL_OPTIMISATION -O1)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# The headers of gRPC, protobuf and GoogleTest cost more to compile and to lint than the files that include them.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile several files at a time")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 32)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE)
  # With a base directory, checkouts in different folders share the cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

option(QUARRY_WERROR "Treat warnings as errors" OFF)
# Left to itself, a compiler fuses the same formula differently in different callers.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-ffp-contract=off>"
                    "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${QUARRY_WERROR}>>:-Werror>")
add_link_options(LINKER:--as-needed)
include_directories(${PROJECT_SOURCE_DIR})
