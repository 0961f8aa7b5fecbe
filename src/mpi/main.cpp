#include <iostream>

#include "mpi/mpi_communicator.hpp"
#include "program/program.hpp"

int main(int argc, char** argv) {
    const poisson_gravity::app::MpiSession session(argc, argv);
    const poisson_gravity::app::MpiCommunicator ranks;
    return poisson_gravity::app::run_program({argv + 1, argv + argc}, std::cout, std::cerr, ranks);
}
