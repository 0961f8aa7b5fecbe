# The programs, and the code that they share. Sets `programs` to their targets.
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(fmt REQUIRED)
find_package(cxxopts REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(benchmark REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)

file(GLOB_RECURSE app_sources CONFIGURE_DEPENDS src/problems/*.cpp src/files/*.cpp src/program/*.cpp)
list(FILTER app_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(poisson_gravity_app STATIC ${app_sources})
target_include_directories(poisson_gravity_app PUBLIC src)
target_compile_definitions(poisson_gravity_app PRIVATE POISSON_GRAVITY_VERSION="${PROJECT_VERSION}")
target_link_libraries(poisson_gravity_app PUBLIC
  poisson_gravity HDF5::HDF5 fmt::fmt cxxopts::cxxopts nlohmann_json::nlohmann_json
  OpenMP::OpenMP_CXX)

set(programs "")
macro(poisson_gravity_add_program name sources)
  add_executable(${name})
  poisson_gravity_add_sources(${name} ${sources})
  target_link_libraries(${name} PRIVATE poisson_gravity_app ${ARGN})
  list(APPEND programs ${name})
endmacro()

poisson_gravity_add_program(PoissonGravity src/program/main.cpp)
poisson_gravity_add_program(PoissonGravityBench src/bench/*.cpp benchmark::benchmark)
if(MPI_FOUND)
  poisson_gravity_add_program(PoissonGravityMPI src/mpi/*.cpp MPI::MPI_CXX)
else()
  message(STATUS "PoissonGravity: leaving out PoissonGravityMPI (MPI was not found)")
endif()
