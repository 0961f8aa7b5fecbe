# Install rules, the CMake package, the pkg-config file and CPack.
set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Folder of the library, inside the prefix")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(libraries poisson_gravity)
if(TARGET poisson_gravity_mpi)
  list(APPEND libraries poisson_gravity_mpi)
endif()
set_target_properties(${libraries} ${programs} PROPERTIES
  INSTALL_RPATH "$ORIGIN/${bin_to_lib}"
  INSTALL_RPATH_USE_LINK_PATH ON)  # finds cuFFT and HDF5 wherever the build found them
install(TARGETS poisson_gravity EXPORT PoissonGravityTargets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY Header/poisson_gravity TYPE INCLUDE)
install(DIRECTORY src/fortran DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/poisson_gravity)
if(programs)
  install(TARGETS ${programs})
endif()

get_target_property(library_type poisson_gravity TYPE)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/PoissonGravity)
configure_package_config_file(cmake/PoissonGravityConfig.cmake.in PoissonGravityConfig.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(PoissonGravityConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT PoissonGravityTargets NAMESPACE PoissonGravity:: DESTINATION ${package_dir})
install(FILES
  cmake/Cuda20.cmake
  cmake/Fortran.cmake
  ${PROJECT_BINARY_DIR}/PoissonGravityConfig.cmake
  ${PROJECT_BINARY_DIR}/PoissonGravityConfigVersion.cmake
  DESTINATION ${package_dir})

# A C or Fortran compiler adds neither the C++ nor the OpenMP runtime, so pkg-config names them.
function(poisson_gravity_link_flags result folders_result)
  set(libraries ${POISSON_GRAVITY_FFTW_LINK_LIBRARIES} ${OpenMP_CXX_LIBRARIES})
  if(PoissonGravity_WITH_CUDA)
    list(APPEND libraries ${CUDA_cufft_LIBRARY} ${CUDA_cudart_static_LIBRARY} dl rt pthread)
  endif()
  list(APPEND libraries ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(REMOVE_ITEM libraries ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
  set(flags "")
  set(folders "")
  foreach(library IN LISTS libraries)
    cmake_path(GET library PARENT_PATH folder)
    if(folder AND NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
      list(APPEND flags -L${folder})
      list(APPEND folders ${folder})
    endif()
    string(REGEX REPLACE "^.*/lib([^/]+)\\.(so|a)[.0-9]*$" "\\1" name ${library})
    list(APPEND flags -l${name})
  endforeach()
  list(REMOVE_DUPLICATES flags)
  list(JOIN flags " " flags)
  set(${result} "${flags}" PARENT_SCOPE)
  list(REMOVE_DUPLICATES folders)
  list(JOIN folders ":" folders)
  set(${folders_result} "${folders}" PARENT_SCOPE)
endfunction()

if(library_type STREQUAL "STATIC_LIBRARY")
  poisson_gravity_link_flags(pc_dependencies pc_run_path)
else()
  set(pc_dependencies "")
  set(pc_run_path "\${libdir}")
endif()
if(pc_run_path)
  # nvcc knows no -Wl, and pkg-config may drop a second -Xlinker as a repetition.
  string(APPEND pc_dependencies " -Xlinker -rpath=${pc_run_path}")
endif()
file(RELATIVE_PATH pc_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/poisson_gravity.pc.in poisson_gravity.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/poisson_gravity.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# It has files of its own, so that only those who ask for it need MPI.
if(TARGET poisson_gravity_mpi)
  install(TARGETS poisson_gravity_mpi EXPORT PoissonGravityMpiTargets)
  install(EXPORT PoissonGravityMpiTargets NAMESPACE PoissonGravity:: DESTINATION ${package_dir})
  configure_file(cmake/poisson_gravity_mpi.pc.in poisson_gravity_mpi.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/poisson_gravity_mpi.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  include(CPack)
endif()
