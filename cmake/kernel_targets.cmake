# How one kernel source becomes code for the CPU and for CUDA.

set(QUARRY_COLOURS "1;2;3;4;5;6" CACHE STRING "The N of the groups to build; 3 alone builds fastest")
set(QUARRY_CPU native CACHE STRING "native, dispatch, portable, or a value of -march such as x86-64-v3")

# With dispatch, each level is one more target, with programs of its own. deploy/pick_cpu_level.cpp names them too.
set(QUARRY_CPU_LEVELS "")
if(QUARRY_CPU STREQUAL "dispatch" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(QUARRY_CPU_LEVELS x86-64 x86-64-v3)
endif()

# Unless it tunes for a Xeon that it knows, g++ 12 copies a pack in halves, and the load of the whole then stalls.
# Overrelaxation takes a quarter to a third longer.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-mmove-max=256 QUARRY_HAS_MOVE_MAX)

# g++ 12 takes a Xeon newer than itself for a Cooper Lake, and tunes for no CPU. Some kernels then take a tenth longer.
set(QUARRY_CPU_TUNING "")
if(QUARRY_CPU STREQUAL "native")
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -march=native -Q --help=target OUTPUT_VARIABLE native_options ERROR_QUIET)
  if(native_options MATCHES "-march=[ \t]+cooperlake.*-mtune=[ \t]+generic")
    set(QUARRY_CPU_TUNING -mtune=icelake-server)
  endif()
endif()

set(targets cpu)
if(QUARRY_CUDA)
  list(APPEND targets cuda)
endif()
set(QUARRY_TARGETS ${targets} CACHE INTERNAL "")

# Adds kernel sources, relative to the current folder, to a library or a program for one target.
function(quarry_kernel_sources name target)
  list(JOIN QUARRY_COLOURS ", " colours)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/built_colours.h CONTENT "#define QUARRY_COLOURS ${colours}\n")
  target_include_directories(${name} PRIVATE ${PROJECT_BINARY_DIR}/generated)

  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)

  if(NOT target STREQUAL "cuda")
    target_sources(${name} PRIVATE ${ARGN})
    # Packs never cross a library's boundary, so their calling convention does not matter.
    target_compile_options(${name} PRIVATE ${QUARRY_KERNEL_OPTIMISATION} -fno-math-errno -fno-strict-aliasing -Wno-psabi)
    if(QUARRY_HAS_MOVE_MAX)
      target_compile_options(${name} PRIVATE -mmove-max=256 -mstore-max=256)
    endif()
    if(target IN_LIST QUARRY_CPU_LEVELS)
      target_compile_options(${name} PRIVATE -march=${target})
    elseif(NOT QUARRY_CPU MATCHES "^(portable|dispatch)$")
      target_compile_options(${name} PRIVATE -march=${QUARRY_CPU} ${QUARRY_CPU_TUNING})
    endif()
    return()
  endif()

  # CMake gives a file one language, so nvcc sees each through a file of its own.
  foreach(source IN LISTS ARGN)
    set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/cuda/${source}.cu)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${path}\"\n")
    target_sources(${name} PRIVATE ${wrapper})
  endforeach()
  target_compile_options(${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--extended-lambda;--expt-relaxed-constexpr;-Xcompiler=-ffp-contract=off>")
endfunction()

# Adds the program NAME, which turns into one of the programs NAME-LEVEL. They lie in the build as they do installed.
function(quarry_dispatcher name)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/deploy/pick_cpu_level.cpp)
  target_compile_definitions(${name} PRIVATE QUARRY_PROGRAM="${name}")
  target_link_libraries(${name} PRIVATE quarry_launch)
  foreach(level IN LISTS QUARRY_CPU_LEVELS)
    set_target_properties(${name}-${level} PROPERTIES
      OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/quarry/${level})
    add_dependencies(${name} ${name}-${level})
    install(TARGETS ${name}-${level} DESTINATION libexec/quarry/${level})
  endforeach()
endfunction()
