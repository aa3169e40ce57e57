# quarry_kernels_cpu and quarry_kernels_cuda are the same library for two targets. A program links one of them.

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
  gauge/colouring.cpp
  gauge/gauge_descent.cpp
  gauge/gauge_fixing.cpp
  gauge/gradient.cpp
  gauge/paths.cpp
  gauge/smearing.cpp
  gauge/sweep.cpp
  gauge/update.cpp
  fermion/fattening.cpp
  fermion/quark_smearing.cpp
  fermion/staggered.cpp
  fermion/wilson.cpp
  solver/bicgstab.cpp
  solver/conjugate_gradient.cpp
  solver/dense_eigen.cpp
  solver/even_odd.cpp
  solver/lanczos.cpp
  solver/multi_shift.cpp
  solver/precision.cpp
  solver/refinement.cpp
  solver/solve.cpp
  solver/staggered_solver.cpp
  solver/wilson_operator.cpp
  solver/wilson_solver.cpp
  measure/condensate.cpp
  measure/field_strength.cpp
  measure/gluon_propagator.cpp
  measure/propagator.cpp
  measure/three_point.cpp
  measure/wilson_propagator.cpp
  dynamics/evaluation.cpp
  dynamics/gauge_term.cpp
  dynamics/hamiltonian.cpp
  dynamics/hmc.cpp
  dynamics/integrator.cpp
  dynamics/powers.cpp
  dynamics/remez.cpp
  dynamics/schur.cpp
  dynamics/staggered_term.cpp
  dynamics/theory.cpp
  dynamics/wilson_terms.cpp)
target_link_libraries(quarry_algorithms PUBLIC MPI::MPI_CXX OpenMP::OpenMP_CXX fmt::fmt PRIVATE Boost::headers Eigen3::Eigen)
# Eigen takes longer to compile than all the rest, and never changes.
set_source_files_properties(solver/dense_eigen.cpp dynamics/remez.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

foreach(target IN LISTS QUARRY_TARGETS QUARRY_CPU_LEVELS)
  if(target STREQUAL "cuda")
    add_library(quarry_kernels_cuda STATIC target/cuda.cpp target/fft_plan_cuda.cpp)
  else()
    add_library(quarry_kernels_${target} STATIC EXCLUDE_FROM_ALL target/cpu.cpp target/fft_plan_cpu.cpp)
    target_link_libraries(quarry_kernels_${target} PRIVATE PkgConfig::FFTW)
  endif()
  target_link_libraries(quarry_kernels_${target} PUBLIC quarry_algorithms)
  quarry_kernel_sources(quarry_kernels_${target} ${target}
    target/accumulator.cpp
    target/trial.cpp
    lattice/basis.cpp
    lattice/fft_kernels.cpp
    lattice/linear_algebra.cpp
    lattice/site_copy.cpp
    gauge/gauge_condition.cpp
    gauge/gauge_field.cpp
    gauge/link_maps.cpp
    gauge/path_walk.cpp
    gauge/photon.cpp
    gauge/update_links.cpp
    gauge/update_wilson_links.cpp
    fermion/clover.cpp
    fermion/fifth_dimension.cpp
    fermion/hop.cpp
    fermion/hop_links.cpp
    fermion/outer_product.cpp
    fermion/source.cpp
    fermion/wilson_hop.cpp
    solver/local_residual.cpp
    measure/mesons.cpp
    measure/nucleon.cpp
    measure/plaquette.cpp
    measure/wilson_loops.cpp)
endforeach()

if(QUARRY_CUDA)
  target_link_libraries(quarry_kernels_cuda PRIVATE CUDA::cudart_static CUDA::cufft)
  string(REPLACE ";" " " architectures "${CMAKE_CUDA_ARCHITECTURES}")
  set_source_files_properties(target/cuda.cpp PROPERTIES COMPILE_DEFINITIONS
                              QUARRY_CUDA_ARCHITECTURES="${architectures}")
endif()
