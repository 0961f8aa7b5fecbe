# Defines PoissonGravity::fortran. A compiled module serves only the compiler that made it, so the
# project that uses this one builds it.
function(poisson_gravity_add_fortran folder)
  if(TARGET PoissonGravity::fortran)
    return()
  endif()
  file(GLOB sources ${folder}/*.f90)
  set(modules ${CMAKE_CURRENT_BINARY_DIR}/poisson_gravity_modules)
  add_library(poisson_gravity_fortran STATIC EXCLUDE_FROM_ALL ${sources})
  set_target_properties(poisson_gravity_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY ${modules} POSITION_INDEPENDENT_CODE ON)
  target_include_directories(poisson_gravity_fortran PUBLIC ${modules})
  target_link_libraries(poisson_gravity_fortran PUBLIC PoissonGravity::poisson_gravity
    $<TARGET_NAME_IF_EXISTS:PoissonGravity::mpi>)
  add_library(PoissonGravity::fortran ALIAS poisson_gravity_fortran)
endfunction()
