# Each public C++ header compiles as C++17, and gives older code one error that says what to do.
file(GLOB headers ${CMAKE_CURRENT_LIST_DIR}/../../Header/poisson_gravity/*.hpp)
list(FILTER headers EXCLUDE REGEX "/amrex\\.hpp$")  # tests/amrex compiles it
foreach(header ${headers})
  set(compiler ${CXX})
  if(header MATCHES "/mpi\\.hpp$")
    if(NOT MPI_CXX)
      continue()
    endif()
    set(compiler ${MPI_CXX} -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX)
  endif()
  foreach(standard 17 14 11)
    execute_process(
      COMMAND ${compiler} -std=c++${standard} -fsyntax-only -Wall -Wextra -pedantic-errors -Werror
              -I ${CMAKE_CURRENT_LIST_DIR}/../../Header -include ${header} -x c++ /dev/null
      RESULT_VARIABLE failed ERROR_VARIABLE output)
    string(REGEX MATCHALL "error: [^;\n]*" errors "${output}")
    list(LENGTH errors count)
    if(standard EQUAL 17 AND NOT failed)
      continue()
    elseif(NOT standard EQUAL 17 AND count EQUAL 1 AND output MATCHES "include poisson_gravity.h")
      continue()
    endif()
    message(SEND_ERROR "${header} as C++${standard}:\n${output}")
  endforeach()
endforeach()
