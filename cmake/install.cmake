# What `cmake --install` and the .deb hold. Programs find their parts from their own place, so the layout is fixed
# and the whole may be moved.

install(TARGETS ${programs} DESTINATION bin)
install(DIRECTORY examples DESTINATION share/quarry USE_SOURCE_PERMISSIONS PATTERN *.out EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/quarry)
install(FILES deploy/bash-completion DESTINATION share/bash-completion/completions RENAME quarry)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/quarry)

if(QUARRY_CLIENT_ONLY)
  set(CPACK_PACKAGE_NAME quarry-client)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS quarry)
else()
  configure_file(deploy/slurm/pool.sbatch share/quarry/slurm/pool.sbatch COPYONLY)
  install(DIRECTORY deploy/slurm DESTINATION share/quarry USE_SOURCE_PERMISSIONS)
  install(FILES deploy/systemd/quarry-server.service DESTINATION lib/systemd/system)
  install(FILES deploy/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME quarry.conf)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS quarry-client)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
endif()

# A package for the build host's own processor would crash on older ones.
if(NOT QUARRY_CPU STREQUAL "native")
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The quarry project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Generates and measures gauge ensembles with MPI pools on CPUs or GPUs.")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox | gnuplot")
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
