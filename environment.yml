# All that building and testing need, from conda-forge and without root. See docs/install.md.
name: dispatch
channels: [conda-forge, nodefaults]
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.22
  - ninja
  - mpich
  - hdf5
  - yaml-cpp
  - fmt
  - cli11
  - nlohmann_json
  - libpng
  - zlib
  - fftw
  # For the tests:
  - gtest
  - gmock
  - python 3.13.*
  - pip
  - pip: [-r tests/requirements.txt]
