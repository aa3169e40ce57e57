# quarry_kernels_cpu and quarry_kernels_cuda are the same library for two targets. A program links one of them.

add_subdirectory(formats)
# Its files share private names, and have light headers.
set_target_properties(quarry_formats PROPERTIES UNITY_BUILD OFF)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX GLOBAL)
find_package(OpenMP REQUIRED COMPONENTS CXX GLOBAL)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET GLOBAL fftw3)
include(${PROJECT_SOURCE_DIR}/cmake/kernel_targets.cmake)

# Code that never touches a pack is compiled once.
add_library(quarry_algorithms OBJECT
  target/binned_sum.cpp
  target/buffer.cpp
  lattice/fft.cpp
  lattice/field.cpp
  lattice/geometry.cpp
  lattice/halo.cpp
  lattice/lattice.cpp
  lattice/shift.cpp
  lattice/slabs.cpp
  lattice/sums.cpp
  lattice/tiling.cpp
  gauge/gauge_fixing.cpp
  gauge/update.cpp
  solver/conjugate_gradient.cpp
  solver/staggered_solver.cpp
  measure/propagator.cpp)
target_link_libraries(quarry_algorithms PUBLIC MPI::MPI_CXX OpenMP::OpenMP_CXX fmt::fmt)

foreach(target IN LISTS QUARRY_TARGETS)
  add_library(quarry_kernels_${target} STATIC target/${target}.cpp target/fft_plan_${target}.cpp)
  target_link_libraries(quarry_kernels_${target} PUBLIC quarry_algorithms)
  quarry_kernel_sources(quarry_kernels_${target} ${target}
    target/accumulator.cpp
    lattice/fft_kernels.cpp
    lattice/linear_algebra.cpp
    lattice/site_copy.cpp
    gauge/gauge_condition.cpp
    gauge/gauge_field.cpp
    gauge/heatbath.cpp
    gauge/metropolis.cpp
    gauge/overrelaxation.cpp
    fermion/source.cpp
    fermion/staggered.cpp
    measure/plaquette.cpp
    measure/wilson_loops.cpp)
endforeach()

target_link_libraries(quarry_kernels_cpu PRIVATE PkgConfig::FFTW)
if(QUARRY_CUDA)
  target_link_libraries(quarry_kernels_cuda PRIVATE CUDA::cudart_static CUDA::cufft)
  string(REPLACE ";" " " architectures "${CMAKE_CUDA_ARCHITECTURES}")
  set_source_files_properties(target/cuda.cpp PROPERTIES COMPILE_DEFINITIONS
                              QUARRY_CUDA_ARCHITECTURES="${architectures}")
endif()
