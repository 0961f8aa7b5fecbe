# A front for CMake. docs/building.md describes the targets and variables.
BUILD_DIR   ?= build
PREFIX      ?= /usr/local
SAMPLE_DATA ?=
REQUIRE_GPU ?= 0
WERROR      ?= 0
LINKS       ?= PoissonGravity PoissonGravityBench PoissonGravityMPI compile_commands.json
MAKEFLAGS += --no-print-directory

with_tests := $(if $(filter test,$(MAKECMDGOALS)),ON,OFF)
sample_folder = $(if $(SAMPLE_DATA),$(or $(shell realpath -e "$(SAMPLE_DATA)"),$(error Check SAMPLE_DATA)))
toolchain = $(CXX) $(CUDA_HOME) $(shell command -v $(CXX); command -v nvcc)
quick_dir = $(BUILD_DIR:/=)-quick
jobs = $(if $(filter -j%,$(MAKEFLAGS)),,--parallel $(shell nproc))

.PHONY: all run test test-quick install clean configure packages

all: configure
	+@cmake --build "$(BUILD_DIR)" $(jobs)
	@for file in $(LINKS); do \
	    rm -f $$file; [ ! -e "$(BUILD_DIR)/$$file" ] || ln -s "$(BUILD_DIR)/$$file" $$file; \
	done

run: all
	./PoissonGravity -n 256 -s 4 -g 0 -i 4

test: all
	@scripts/run-tests "$(BUILD_DIR)"

# The suites run side by side, so a thread that waits must give up its core.
test-quick:
	@scripts/install-packages test
	@$(MAKE) configure with_tests=ON BUILD_DIR="$(quick_dir)" GPU_ARCH=none REQUIRE_GPU=0 \
	    CMAKE_ARGS='-DPOISSON_GRAVITY_AVX512=OFF $(CMAKE_ARGS)'
	+@cmake --build "$(quick_dir)" --target quick_tests $(jobs)
	@OMP_WAIT_POLICY=passive scripts/run-tests "$(quick_dir)" -L quick --parallel $(shell nproc)

install: all
	@cmake --install "$(BUILD_DIR)" --prefix "$(PREFIX)"

clean:
	rm -f $(LINKS)
	rm -rf "$(BUILD_DIR)" "$(quick_dir)"

# CMake cannot change compilers in place, so a new toolchain starts from an empty cache.
configure: $(if $(filter run test,$(MAKECMDGOALS)),packages)
	@mkdir -p "$(BUILD_DIR)"
	@cd "$(BUILD_DIR)" && if ! echo "$(toolchain)" | cmp -s - toolchain; then \
	    rm -rf CMakeCache.txt CMakeFiles; echo "$(toolchain)" > toolchain; \
	fi
	@cmake -S . -B "$(BUILD_DIR)" -DGPU_ARCH="$(GPU_ARCH)" \
	    -DPOISSON_GRAVITY_BUILD_TESTS=$(with_tests) \
	    -DPOISSON_GRAVITY_REQUIRE_GPU="$(REQUIRE_GPU)" -DPOISSON_GRAVITY_WERROR="$(WERROR)" \
	    -DPOISSON_GRAVITY_SAMPLE_DATA="$(sample_folder)" $(CMAKE_ARGS)

packages:
	@scripts/install-packages $(filter test,$(MAKECMDGOALS))
