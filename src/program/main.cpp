#include <iostream>

#include "program/program.hpp"

int main(int argc, char** argv) {
    return poisson_gravity::app::run_program({argv + 1, argv + argc}, std::cout, std::cerr);
}
