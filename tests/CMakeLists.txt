find_package(GTest REQUIRED)

# What every suite shares, and what those that run the program share besides.
add_library(test_support STATIC)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp support/composite/*.cpp
  support/ranks/*.cpp)
target_sources(test_support PRIVATE ${support_sources})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR} .)
target_compile_options(test_support PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O1>)  # compiles much faster than -O3
target_link_libraries(test_support PUBLIC poisson_gravity GTest::gtest_main OpenMP::OpenMP_CXX
  ${CMAKE_DL_LIBS})
set_property(SOURCE support/needs.cpp PROPERTY COMPILE_DEFINITIONS
  SAMPLE_DATA="${POISSON_GRAVITY_SAMPLE_DATA}" REQUIRE_GPU=$<BOOL:${POISSON_GRAVITY_REQUIRE_GPU}>)

add_library(test_program_support STATIC)
poisson_gravity_add_sources(test_program_support support/program/*.cpp)
target_compile_definitions(test_program_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  PROGRAM_DIR="${PROJECT_BINARY_DIR}"
  MPI_LAUNCHER="$<$<TARGET_EXISTS:PoissonGravityMPI>:${MPIEXEC_EXECUTABLE}>")
target_link_libraries(test_program_support PUBLIC test_support poisson_gravity_app)

poisson_gravity_compile_in_groups(test_support test_program_support)

# One executable and one CTest entry for a folder, since every process pays for starting CUDA.
# The objects are a target of their own, so that they compile side by side with the libraries.
function(add_suite_program name support)
  add_library(${name}_cases OBJECT)
  poisson_gravity_add_sources(${name}_cases ${name}/*.cpp)
  target_link_libraries(${name}_cases PUBLIC ${support})
  poisson_gravity_compile_in_groups(${name}_cases)

  add_executable(${name}_tests)
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(${name}_tests PRIVATE ${name}_cases)
endfunction()

function(add_suite name support)
  add_suite_program(${name} ${support})
  add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

add_suite(batch test_program_support)
add_suite(hierarchy test_support)
add_suite(composite test_support)
add_suite(boxes test_support)
add_suite(forces test_support)
add_suite(kick test_support)
add_suite(simulation test_support)
add_suite(ranks test_support)
add_suite(c_api test_support)
add_suite(guest test_support)
# The cases that start MPI take half of this suite's time, so they can run beside the rest.
add_suite_program(program test_program_support)
add_test(NAME program COMMAND program_tests --gtest_filter=-Mpi*)
add_test(NAME program_mpi COMMAND program_tests --gtest_filter=Mpi*)
add_suite(snapshot test_program_support)
if(TARGET poisson_gravity_mpi)
  add_suite_program(c_mpi "test_support;poisson_gravity_mpi")
  add_test_on_three_ranks(c_mpi c_mpi_tests)  # of examples/ThreeRanks.cmake
endif()

# For `make test-quick`: the suites that need only the library, but for the slowest.
set(quick_suites hierarchy composite boxes kick ranks c_api guest)
set_tests_properties(${quick_suites} PROPERTIES LABELS quick)
list(TRANSFORM quick_suites APPEND _tests)
add_custom_target(quick_tests DEPENDS ${quick_suites})

# It replaces operator new, so only the suites that count allocations link it.
add_library(test_heap OBJECT support/heap/heap.cpp)
target_link_libraries(batch_tests PRIVATE test_heap)
target_link_libraries(program_tests PRIVATE test_heap)
target_link_libraries(guest_tests PRIVATE test_heap)
target_link_libraries(simulation_tests PRIVATE test_heap)
target_link_libraries(kick_tests PRIVATE ${CMAKE_DL_LIBS})

# It measures what one machine can show of many ranks: see docs/clusters.md.
add_executable(rehearse_ranks)
poisson_gravity_add_sources(rehearse_ranks rehearsal/*.cpp)
poisson_gravity_compile_in_groups(rehearse_ranks)
set_target_properties(rehearse_ranks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(rehearse_ranks PRIVATE test_program_support)

# Ranks that share a GPU are tested below the public API.
if(PoissonGravity_WITH_CUDA)
  target_sources(test_support PRIVATE support/ranks/stream_work.cu)
  target_compile_options(test_support PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Wno-deprecated-gpu-targets>")
  target_link_libraries(test_support PUBLIC CUDA::cudart_static)
  set_property(SOURCE hierarchy/slab_convolution_test.cpp ranks/nccl_test.cpp
    support/ranks/nccl_stand_in.cpp PROPERTY COMPILE_DEFINITIONS HAS_CUDA)
endif()

# A host that uses FFTW itself, with threads.
find_library(POISSON_GRAVITY_FFTW_THREADS fftw3_threads HINTS ${POISSON_GRAVITY_FFTW_LIBRARY_DIRS})
if(POISSON_GRAVITY_FFTW_THREADS)
  target_link_libraries(guest_cases PUBLIC ${POISSON_GRAVITY_FFTW_THREADS})
  set_property(SOURCE guest/fftw_test.cpp PROPERTY COMPILE_DEFINITIONS HAS_FFTW_THREADS)
endif()
target_link_libraries(guest_cases PUBLIC PkgConfig::POISSON_GRAVITY_FFTW)

foreach(script gpu_arch standards cuda_major mpi_cuda_support without_apt)
  add_test(NAME ${script} COMMAND ${CMAKE_COMMAND} -DCXX=${CMAKE_CXX_COMPILER}
    -DMPI_CXX=$<$<TARGET_EXISTS:poisson_gravity_mpi>:${MPI_CXX_COMPILER}>
    -DGENERATOR=${CMAKE_GENERATOR} -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/${script}.cmake)
endforeach()

# The first python3 on PATH need not be the one that the system's packages serve.
find_program(POISSON_GRAVITY_PYTHON python3)
foreach(python ${POISSON_GRAVITY_PYTHON} /usr/bin/python3)
  execute_process(COMMAND ${python} -c "import h5py, matplotlib" RESULT_VARIABLE failed ERROR_QUIET)
  if(NOT failed)
    set(POISSON_GRAVITY_PYTHON ${python})
    break()
  endif()
endforeach()
add_test(NAME plot COMMAND
  ${POISSON_GRAVITY_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/snapshot/plot_test.py ${PROJECT_BINARY_DIR})
cmake_path(GET POISSON_GRAVITY_PYTHON PARENT_PATH python_folder)
set_tests_properties(plot PROPERTIES
  ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${python_folder}
  SKIP_REGULAR_EXPRESSION "No module named '(h5py|matplotlib|numpy)'")

if(TARGET PoissonGravity::fortran)
  add_subdirectory(fortran)
endif()

if(POISSON_GRAVITY_PYTHON)
  add_test(NAME scaling COMMAND ${POISSON_GRAVITY_PYTHON}
    ${CMAKE_CURRENT_SOURCE_DIR}/program/scaling_test.py ${PROJECT_BINARY_DIR})
endif()
