add_library(fortran_checks STATIC checks.f90)
target_link_libraries(fortran_checks PUBLIC PoissonGravity::fortran)

function(add_fortran_program name)
  add_executable(fortran_${name} ${name}_test.f90)
  target_link_libraries(fortran_${name} PRIVATE fortran_checks ${ARGN})
endfunction()

foreach(name defaults solver kick analysis)
  add_fortran_program(${name})
  add_test(NAME fortran_${name} COMMAND fortran_${name})
endforeach()

if(TARGET poisson_gravity_mpi)
  find_package(MPI COMPONENTS Fortran QUIET)
  if(MPI_Fortran_HAVE_F08_MODULE)
    add_fortran_program(ranks MPI::MPI_Fortran)
    add_test_on_three_ranks(fortran_ranks fortran_ranks)
  endif()
endif()

if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  add_test(NAME fortran_header COMMAND ${POISSON_GRAVITY_PYTHON}
    ${CMAKE_CURRENT_SOURCE_DIR}/header_test.py ${CMAKE_Fortran_COMPILER})
endif()
