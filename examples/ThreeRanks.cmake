# Open MPI is told to accept root and few cores, and to stay on this machine.
function(add_test_on_three_ranks name program)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3
    $<TARGET_FILE:${program}>)
  set(environment OMP_NUM_THREADS=1 GTEST_COLOR=no
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_plm_rsh_agent=false OMPI_MCA_pml=ob1
    OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" PROCESSORS 3 TIMEOUT 300)
endfunction()
