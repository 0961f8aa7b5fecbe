# The library for plans that are distributed over MPI ranks. It is left out if there is no MPI.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  return()
endif()

add_library(poisson_gravity_mpi)
add_library(PoissonGravity::mpi ALIAS poisson_gravity_mpi)
poisson_gravity_add_sources(poisson_gravity_mpi src/distributed/*.cpp)
poisson_gravity_compile_in_groups(poisson_gravity_mpi)
set_target_properties(poisson_gravity_mpi PROPERTIES
  EXPORT_NAME mpi
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(poisson_gravity_mpi
  PUBLIC poisson_gravity MPI::MPI_CXX PRIVATE $<BUILD_INTERFACE:poisson_gravity_headers>)
