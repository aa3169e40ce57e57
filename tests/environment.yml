# The conda-forge packages that the tests and the linters need beside those of deploy/environment.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-format =19
  - clang-tools =19
  - curl
  - git
  - gmock
  - gtest
  - jq
  - python >=3.11
  - rapidcheck
