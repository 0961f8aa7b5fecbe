# A project that takes the library from the git URL REPOSITORY, at the commit COMMIT.
cmake_minimum_required(VERSION 3.22)
project(Consumer LANGUAGES C CXX)
enable_testing()

# The library must not ask for any of these.
foreach(package HDF5 cxxopts fmt nlohmann_json GTest benchmark)
  set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
endforeach()

include(FetchContent)
FetchContent_Declare(PoissonGravity GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
FetchContent_MakeAvailable(PoissonGravity)
add_subdirectory(${poissongravity_SOURCE_DIR}/examples examples)
