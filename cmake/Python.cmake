# The compiled part of the Python package. pyproject.toml turns it on.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS NOMINSIZE)
poisson_gravity_add_sources(_native src/python/bindings/*.cpp)
poisson_gravity_compile_in_groups(_native)
target_link_libraries(_native PRIVATE poisson_gravity poisson_gravity_headers OpenMP::OpenMP_CXX)
# Other packages in the process bring CUDA runtimes of their own.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_native PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)  # finds cuFFT and FFTW
install(TARGETS _native LIBRARY DESTINATION poisson_gravity COMPONENT python)
