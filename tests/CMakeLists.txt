find_package(GTest REQUIRED)

# One executable and one CTest entry for a folder, since every process pays for starting CUDA.
function(add_suite name library)
  add_executable(${name}_tests)
  poisson_gravity_add_sources(${name}_tests ${name}/*.cpp)
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR} .)
  target_compile_options(${name}_tests PRIVATE -O1)  # compiles much faster than -O3
  target_compile_definitions(${name}_tests PRIVATE
    SAMPLE_DATA="${POISSON_GRAVITY_SAMPLE_DATA}"
    SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    PROGRAM_DIR="${PROJECT_BINARY_DIR}"
    MPI_LAUNCHER="$<$<TARGET_EXISTS:PoissonGravityMPI>:${MPIEXEC_EXECUTABLE}>")
  target_link_libraries(${name}_tests PRIVATE
    ${library} GTest::gtest_main OpenMP::OpenMP_CXX)
  add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

add_suite(batch poisson_gravity_app)
add_suite(hierarchy poisson_gravity)
add_suite(c_api poisson_gravity)
add_suite(program poisson_gravity_app)
add_suite(snapshot poisson_gravity_app)

add_test(NAME gpu_arch COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/gpu_arch.cmake)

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
