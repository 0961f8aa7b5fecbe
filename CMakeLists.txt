cmake_minimum_required(VERSION 3.22)
project(PoissonGravity VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "Poisson and gravity solvers for AMR patches and hierarchies, on CPUs and GPUs")

include(CMakeDependentOption)
set(GPU_ARCH "" CACHE STRING
  "HOPPER, 90, sm_90, a comma list, native, all or none; empty chooses for this machine")
option(POISSON_GRAVITY_BUILD_PROGRAMS "Build the programs as well as the library"
  ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(POISSON_GRAVITY_BUILD_TESTS "Build the tests and examples"
  ${PROJECT_IS_TOP_LEVEL} POISSON_GRAVITY_BUILD_PROGRAMS OFF)
option(POISSON_GRAVITY_BUILD_PYTHON "Build the Python package's compiled module" OFF)
option(POISSON_GRAVITY_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(POISSON_GRAVITY_AVX512 "Compile the CPU solvers for AVX-512 too" ON)
option(POISSON_GRAVITY_WERROR "Make the compilers' warnings errors" OFF)
option(POISSON_GRAVITY_REQUIRE_GPU "Without a GPU, fail its tests instead of skipping them" OFF)
set(POISSON_GRAVITY_SAMPLE_DATA "" CACHE PATH
  "Folder with batches/, snapshots/ and hierarchies/ for the tests")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Wreorder;-Xcompiler=-Wall,-Wextra>")
  add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra>")
  if(POISSON_GRAVITY_WERROR)
    add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Werror>
      $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Werror>
      "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Werror>")
  endif()
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)  # the static libraries compile side by side

# Compiles every file that matches the patterns into the target.
function(poisson_gravity_add_sources target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
endfunction()

include(cmake/BuildTime.cmake)
include(cmake/Cuda.cmake)
include(cmake/Library.cmake)
include(cmake/Mpi.cmake)
if(POISSON_GRAVITY_BUILD_PROGRAMS)
  include(cmake/Programs.cmake)
endif()
if(POISSON_GRAVITY_BUILD_PYTHON)
  include(cmake/Python.cmake)
endif()
if(POISSON_GRAVITY_BUILD_TESTS)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
  endif()
endif()
if(CMAKE_Fortran_COMPILER_LOADED)
  include(cmake/Fortran.cmake)
  poisson_gravity_add_fortran(${PROJECT_SOURCE_DIR}/src/fortran)
endif()
if(POISSON_GRAVITY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(POISSON_GRAVITY_INSTALL)
  include(cmake/Install.cmake)
endif()
