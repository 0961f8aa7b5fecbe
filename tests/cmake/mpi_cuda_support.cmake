# MPI gets device memory only if it says at run time that it takes it. The headers are stand-ins, so
# this needs no MPI.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/mpi_cuda_support)
set(project ${CMAKE_CURRENT_LIST_DIR}/../..)

function(expect name answer mpi_h mpi_ext_h)
  file(REMOVE_RECURSE ${folder})
  file(WRITE ${folder}/mpi.h "#include <stdlib.h>\n#define MPI_SUCCESS 0\n${mpi_h}\n")
  file(WRITE ${folder}/mpi-ext.h "${mpi_ext_h}\n")
  file(WRITE ${folder}/main.cpp [[
#include <stdio.h>
#include "src/distributed/cuda_support.cpp"
int main() { printf(poisson_gravity::detail::mpi_confirms_cuda_support() ? "yes" : "no"); }
]])
  execute_process(
    COMMAND ${CXX} -std=c++20 -I${folder} -I${project} ${folder}/main.cpp -o ${folder}/query
    COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${folder}/query RESULT_VARIABLE status OUTPUT_VARIABLE said)
  if(NOT status EQUAL 0 OR NOT said STREQUAL answer)
    message(SEND_ERROR "${name}: the answer is '${said}' (status ${status}), and must be ${answer}")
  endif()
endfunction()

function(expect_of_open_mpi answer version query_result)
  expect("Open MPI ${version}, whose query gives ${query_result}" ${answer}
    "#define OMPI_MAJOR_VERSION ${version}"
    "#define OMPI_HAVE_MPI_EXT_CUDA 1
     #define MPIX_CUDA_AWARE_SUPPORT 1
     inline int MPIX_Query_cuda_support() { return ${query_result}; }")
endfunction()

function(expect_of_mpich answer supported status)
  expect("MPICH, whose query gives ${supported} with status ${status}" ${answer}
    "#define MPIX_GPU_SUPPORT_CUDA (0)
     inline int MPIX_Query_cuda_support() { abort(); }
     inline int MPIX_GPU_query_support(int type, int* is_supported) {
         *is_supported = type == MPIX_GPU_SUPPORT_CUDA && ${supported};
         return ${status};
     }"
    "#error MPICH has no such header")
endfunction()

expect_of_open_mpi(no 4 1)
expect_of_open_mpi(no 5 0)
expect_of_open_mpi(yes 5 1)
expect("Open MPI 5 without the extension" no "#define OMPI_MAJOR_VERSION 5" "")
expect_of_mpich(yes 1 0)
expect_of_mpich(no 0 0)
expect_of_mpich(no 1 12)
expect("An MPI that tells only how it was built" no
  "#define MPIX_CUDA_AWARE_SUPPORT 1\ninline int MPIX_Query_cuda_support() { return 1; }" "")
expect("An MPI without a query" no "" "")
