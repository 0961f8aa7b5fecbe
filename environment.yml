# Everything that the build and the tests need, for machines where you have no root:
#     conda env create -f environment.yml && conda activate poisson-gravity && make test
name: poisson-gravity
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64=13
  - gxx_linux-64=13
  - cmake>=3.22
  - make
  - pkg-config
  - fftw
  - hdf5
  - fmt
  - cxxopts
  - nlohmann_json
  - benchmark
  - gtest
  - python>=3.11
  - h5py
  - matplotlib-base
  # Remove this line to use the cluster's own MPI.
  - openmpi
  # Remove these for a CPU-only build, or to use the cluster's own CUDA toolkit.
  - cuda-version=12
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-nvtx-dev
  - libcufft-dev
