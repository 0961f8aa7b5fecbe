# The solver library. It needs OpenMP, FFTW and, for the GPU backend, the CUDA toolkit.
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(POISSON_GRAVITY_FFTW REQUIRED IMPORTED_TARGET fftw3 fftw3f)

add_library(poisson_gravity)
add_library(PoissonGravity::poisson_gravity ALIAS poisson_gravity)
set_target_properties(poisson_gravity PROPERTIES
  LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# The headers need C++17. A caller that names no standard gets C++20, in which the examples are.
target_compile_features(poisson_gravity
  INTERFACE $<IF:$<BOOL:$<TARGET_PROPERTY:CXX_STANDARD>>,cxx_std_17,cxx_std_20>)
target_include_directories(poisson_gravity PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/Header>)

add_library(poisson_gravity_headers INTERFACE)
target_include_directories(poisson_gravity_headers INTERFACE
  ${PROJECT_SOURCE_DIR}/Header ${PROJECT_SOURCE_DIR})
target_compile_options(poisson_gravity_headers INTERFACE
  # Position-independent code would otherwise keep g++ from inlining the library's own functions.
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-semantic-interposition>
  # An enclosing project's -ffast-math would hide NaNs. Without traps, selections vectorise.
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math;-fno-trapping-math>"
  # Clang warns of each `omp simd` loop that it leaves scalar, as it does under sanitizers.
  $<$<COMPILE_LANG_AND_ID:CXX,Clang,IntelLLVM>:-Wno-pass-failed>
  # An enclosing project that sets no build type still gets fast solvers.
  "$<$<CONFIG:>:-O3;-DNDEBUG>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Wno-deprecated-gpu-targets>")

# Adds a layer to the library. A linker resolves any call within one library, loops included, so a
# build with tests also links each layer with only the LAYERS and LIBRARIES that it may use.
function(poisson_gravity_add_layer name)
  cmake_parse_arguments(may_use "" "" "SOURCES;LAYERS;LIBRARIES" ${ARGN})
  set(layer poisson_gravity_${name})
  list(TRANSFORM may_use_LAYERS PREPEND poisson_gravity_)
  list(TRANSFORM may_use_LAYERS APPEND _alone)

  add_library(${layer} OBJECT)
  poisson_gravity_add_sources(${layer} ${may_use_SOURCES})
  set_target_properties(${layer} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(${layer} PRIVATE poisson_gravity_headers ${may_use_LIBRARIES})
  target_sources(poisson_gravity PRIVATE $<TARGET_OBJECTS:${layer}>)
  target_link_libraries(poisson_gravity PRIVATE ${may_use_LIBRARIES})

  # A sanitizer's runtime is linked into programs only, so its symbols would be missing here.
  if(POISSON_GRAVITY_BUILD_TESTS AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    add_library(${layer}_alone SHARED $<TARGET_OBJECTS:${layer}>)
    set_target_properties(${layer}_alone PROPERTIES
      LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY layers)
    target_link_options(${layer}_alone PRIVATE LINKER:--no-undefined)
    target_link_libraries(${layer}_alone PRIVATE ${may_use_LAYERS} ${may_use_LIBRARIES})
  endif()
endfunction()

poisson_gravity_add_layer(cpu_solver SOURCES CPU_Solver/*.cpp
  LIBRARIES OpenMP::OpenMP_CXX Threads::Threads PkgConfig::POISSON_GRAVITY_FFTW)
if(PoissonGravity_WITH_CUDA)
  poisson_gravity_add_layer(gpu_solver SOURCES GPU_Solver/*.cu LIBRARIES CUDA::cudart_static)
  # No group takes much longer than one instruction set of the CPU solvers.
  set(kernels poisson_gravity_gpu_solver)
  poisson_gravity_compile_cuda_group(${kernels} bands "bands_[a-z]+")
  poisson_gravity_compile_cuda_group(${kernels} composite "composite_(single|double|particles)|loop_condition|residual")
  poisson_gravity_compile_cuda_group(${kernels} cycle "composite_(passes|teams)|smoother|judge")
  poisson_gravity_compile_cuda_group(${kernels} direct "direct_(shared_[a-z]+|level)")
  poisson_gravity_compile_cuda_group(${kernels} multigrid "multigrid_[a-z_]+")
  poisson_gravity_compile_cuda_group(${kernels} passes "[a-z]+_passes")
  poisson_gravity_compile_cuda_group(${kernels} slabs "direct_(slabs_[a-z]+|halves)|general_kernels|kick")
  poisson_gravity_compile_cuda_group(${kernels} sor "sor_[a-z_]+")
  # The driver and the toolkit's header-only NVTX need nothing but dlopen.
  poisson_gravity_add_layer(gpu_api
    SOURCES GPU_API/runtime/*.cpp GPU_API/batch/*.cpp GPU_API/level/*.cpp GPU_API/root/*.cpp
      GPU_API/kick/*.cpp
    LAYERS gpu_solver LIBRARIES CUDA::cudart_static CUDA::cufft ${CMAKE_DL_LIBS})
else()
  poisson_gravity_add_layer(gpu_api SOURCES GPU_API/absent/*.cpp)
endif()
poisson_gravity_add_layer(facade SOURCES src/library/*.cpp
  LAYERS cpu_solver gpu_api LIBRARIES OpenMP::OpenMP_CXX)
poisson_gravity_compile_in_groups(poisson_gravity_cpu_solver poisson_gravity_gpu_api
  poisson_gravity_facade)

# These take long by themselves, and what g++ inlines depends on the size of a file.
file(GLOB hot_loops CPU_Solver/instruction_sets/*.cpp CPU_Solver/level/*.cpp CPU_Solver/kick/*.cpp)
set_source_files_properties(${hot_loops} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A pass is inlined whatever the flags. Inlining the methods around it would only double the build.
file(GLOB methods CPU_Solver/level/*.cpp)
set_source_files_properties(${methods} PROPERTIES COMPILE_OPTIONS -fno-inline-functions)

# The CPU solvers are compiled once for each instruction set, and chosen at run time. They are always
# optimised: a helper left out of line could be shared with code that runs on a lesser CPU.
set(instruction_sets ${PROJECT_SOURCE_DIR}/CPU_Solver/instruction_sets)
# By default g++ stops short of unrolling a transform of 16 values, which then leaves the registers.
set(unroll_lines $<$<CXX_COMPILER_ID:GNU>:--param=max-completely-peeled-insns=1000>)
foreach(name baseline avx2 avx512)
  set(${name} ${instruction_sets}/${name}.cpp ${instruction_sets}/${name}_composite.cpp)
endforeach()
set_source_files_properties(${baseline} ${avx2} ${avx512}
  PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Debug>:-O2>;${unroll_lines}")
# Clang flattens a function only one call deep. Under a sanitizer, more would take too long.
if(CMAKE_CXX_COMPILER_ID MATCHES Clang AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  set_property(SOURCE ${baseline} ${avx2} ${avx512} APPEND
    PROPERTY COMPILE_OPTIONS -mllvm -inline-threshold=100000)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_property(SOURCE ${avx2} APPEND PROPERTY COMPILE_OPTIONS -mavx2 -mfma)
  set_property(SOURCE ${avx512} APPEND PROPERTY COMPILE_OPTIONS -mavx512f -mavx512dq -mfma)
endif()
if(NOT POISSON_GRAVITY_AVX512)
  target_compile_definitions(poisson_gravity_cpu_solver PRIVATE PG_WITHOUT_AVX512)
endif()
