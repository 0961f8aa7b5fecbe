// Every rank runs every test. All but the first report only their failures.
#include <gtest/gtest.h>
#include <mpi.h>

int main(int argc, char** argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    GTEST_FLAG_SET(brief, rank != 0);
    testing::InitGoogleTest(&argc, argv);
    const int status = RUN_ALL_TESTS();
    MPI_Finalize();
    return status;
}
