# The conda-forge packages that build and run quarry, beside an MPI: openmpi or mpich.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cli11
  - cmake >=3.25
  - eigen
  - fftw =*=nompi*
  - fmt
  - gcc
  - gnuplot
  - gxx =12  # Every nvcc from 12.0 on accepts it.
  - hdf5 =*=nompi*
  - libboost-headers
  - libcurl
  - libgrpc
  - libprotobuf
  - libsqlite
  - ninja
  - nlohmann_json
  - openssl
  - pkg-config
  - prometheus-cpp
  - spdlog >=1.12  # Older builds bring a fmt of their own.
  - tomlplusplus
  - zlib
