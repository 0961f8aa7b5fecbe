cmake_minimum_required(VERSION 3.22)
project(PoissonGravityExamples LANGUAGES C CXX)
enable_testing()

if(NOT TARGET PoissonGravity::poisson_gravity)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
  endif()
  find_package(PoissonGravity REQUIRED OPTIONAL_COMPONENTS mpi)
endif()

# Further arguments are those of its test.
function(add_example source)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE PoissonGravity::poisson_gravity)
  add_test(NAME example_${name} COMMAND example_${name} ${ARGN})
endfunction()

add_example(patches.c)
target_link_libraries(example_patches PRIVATE m)
add_example(gamer_arrays.cpp)
add_example(hierarchy.cpp)
add_example(composite.cpp)
add_example(octree.cpp)
add_example(binary.cpp 0.05)
add_example(collapse.cpp 0.05)

if(CMAKE_Fortran_COMPILER_LOADED)
  add_example(blocks.f90)
  target_link_libraries(example_blocks PRIVATE PoissonGravity::fortran)
endif()

# Open MPI is told to accept root and few cores, and to stay on this machine.
function(add_test_on_three_ranks name program)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3
    $<TARGET_FILE:${program}>)
  set(environment OMP_NUM_THREADS=1 GTEST_COLOR=no
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_plm_rsh_agent=false OMPI_MCA_pml=ob1
    OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" PROCESSORS 3 TIMEOUT 300)
endfunction()

if(TARGET PoissonGravity::mpi)
  add_executable(example_distributed distributed.cpp)
  target_link_libraries(example_distributed PRIVATE PoissonGravity::mpi)
  add_test_on_three_ranks(example_distributed example_distributed)
endif()

# The adapter for GAMER, against a stand-in that is configured with these macros.
function(add_gamer_example name)
  add_executable(example_${name} gamer/adapter.cpp gamer/stand_in/main.cpp)
  target_include_directories(example_${name} PRIVATE gamer/stand_in)
  target_compile_definitions(example_${name} PRIVATE ${ARGN})
  target_link_libraries(example_${name} PRIVATE PoissonGravity::poisson_gravity)
  add_test(NAME example_${name} COMMAND example_${name})
endfunction()

add_gamer_example(gamer_split MODEL=HYDRO FLOAT8 PATCH_SIZE=16)
add_gamer_example(gamer_unsplit MODEL=HYDRO UNSPLIT_GRAVITY DUAL_ENERGY MHD)
add_gamer_example(gamer_waves MODEL=ELBDM ELBDM_SCHEME=ELBDM_HYBRID QUARTIC_SELF_INTERACTION)

if(PoissonGravity_WITH_CUDA)
  enable_language(CUDA)
  add_example(device_data.cu)
  set_target_properties(example_device_data PROPERTIES CUDA_STANDARD 20)
  if(NOT POISSON_GRAVITY_REQUIRE_GPU)
    set_tests_properties(example_device_data PROPERTIES SKIP_RETURN_CODE 77)  # without a GPU
  endif()
endif()
