// PoissonGravityMPI under its launcher.
#pragma once

#include "support/program/run.hpp"

namespace poisson_gravity::app {

inline const std::string mpi_program = " '" PROGRAM_DIR "/PoissonGravityMPI' --repeat 2 ";

class Mpi : public InEmptyFolder {
protected:
    void SetUp() override {
        if (std::string_view(MPI_LAUNCHER).empty()) GTEST_SKIP() << "MPI was not found";
    }

    // Open MPI is told to accept root and few cores and to stay on this machine. It leaks by
    // design.
    static Outcome launch(const std::string& job) {
        return run_in_shell(
            "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
            "OMPI_MCA_rmaps_base_oversubscribe=1 "
            "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe "
            "OMPI_MCA_plm_rsh_agent=false OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader "
            "OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_odls_base_sigkill_timeout=0 "
            "OMPI_MCA_mpi_yield_when_idle=1 ASAN_OPTIONS=detect_leaks=0 timeout 120 '" MPI_LAUNCHER
            "' " +
            job);
    }

    static Outcome launch(int ranks, const std::string& flags) {
        return launch("-n " + std::to_string(ranks) + mpi_program + flags);
    }

    static void expect_once(const std::string& text, const std::string& part) {
        EXPECT_TRUE(contains(text, part));
        EXPECT_EQ(text.find(part), text.rfind(part)) << text;
    }
};

}  // namespace poisson_gravity::app
