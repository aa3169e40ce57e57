# The conda-forge packages that the tests and the linters need beside those of deploy/environment.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang =19  # For the headers that clang-tidy reads.
  - clang-format =19
  - clang-tools =19
  - curl
  - git
  - gmock
  - gtest
  - jq
  - python >=3.11
  - rapidcheck
