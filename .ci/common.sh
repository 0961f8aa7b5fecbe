# shellcheck shell=bash
# Sourced by every stage. Moves to the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export OMP_WAIT_POLICY=passive # tests run more threads and ranks than CI has cores
export WERROR=1                # for every make
CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)
CTEST_PARALLEL_LEVEL=$(nproc) # the oracles take one thread each
export CMAKE_BUILD_PARALLEL_LEVEL CTEST_PARALLEL_LEVEL

# What two builds in the checkout compile alike is compiled once.
scripts/install-packages ccache
export CCACHE_DIR=$PWD/build-cache CCACHE_BASEDIR=$PWD
large_pages=GLIBC_TUNABLES=glibc.malloc.hugetlb=1 # spares a compiler most of its page faults
export CMAKE_{CXX,CUDA}_COMPILER_LAUNCHER="env;$large_pages;ccache"

scratch=$(mktemp -d) # outside the checkout
trap 'rm -rf "$scratch"' EXIT

# Makes $tools, a Python environment that the stages share.
tools=$PWD/build-tools
install_python_tools() {
    ! cmp -s .ci/requirements.txt "$tools/requirements.txt" || return 0
    scripts/install-packages python3-dev python3-venv
    /usr/bin/python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet --no-compile --disable-pip-version-check -r .ci/requirements.txt
    cp .ci/requirements.txt "$tools"
}

# Stages share one build. Naming an architecture makes a missing nvcc an error, so that the CUDA
# code never goes uncompiled. So is a missing MPI, so that no test on several ranks is skipped.
make_with_cuda() {
    scripts/install-packages test
    make GPU_ARCH="${GPU_ARCH:-HOPPER}" CMAKE_ARGS=-DCMAKE_REQUIRE_FIND_PACKAGE_MPI=ON "$@"
}
