# What keeps a build short. Setting CMAKE_UNITY_BUILD turns the groups off.
if(NOT DEFINED CMAKE_UNITY_BUILD_BATCH_SIZE)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
endif()

# For targets whose files spend most of their time on the same headers and templates.
function(poisson_gravity_compile_in_groups)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ON)
  endif()
endfunction()

# Compiles the target's sources whose names match as one CUDA file, since nvcc spends some 4 s on
# each before it reaches a kernel. CMake can group CUDA files only from 3.31 on.
function(poisson_gravity_compile_cuda_group target group names)
  if(DEFINED CMAKE_UNITY_BUILD)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  set(members ${sources})
  list(FILTER members INCLUDE REGEX "/(${names})\\.cu$")
  list(REMOVE_ITEM sources ${members})
  list(TRANSFORM members REPLACE ".+" "#include \"\\0\"\n")
  list(JOIN members "" includes)
  string(REPLACE "${PROJECT_SOURCE_DIR}/" "" includes "${includes}")
  set(file ${PROJECT_BINARY_DIR}/groups/${group}_group.cu)
  file(CONFIGURE OUTPUT ${file} CONTENT "${includes}" @ONLY)
  set_property(TARGET ${target} PROPERTY SOURCES ${sources} ${file})
endfunction()

# For targets without a hot loop.
function(poisson_gravity_optimise_lightly)
  foreach(target ${ARGN})
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
endfunction()
