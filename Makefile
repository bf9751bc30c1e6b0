# Short names for the CMake build. Each first installs what it needs and does not find.

BUILD ?= build
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
BENCH_FLAGS ?=
PEERS ?=
GPU_BUILD ?= build-gpu
GPU_FLAGS ?=
THREADS_BUILD ?= build-threads
FUZZ_BUILD ?= build-sanitize
FUZZ_SECONDS ?= 5
FUZZ_FLAGS ?=

# $(call build,WITH-TESTS)
build = cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DHALYARD_TESTS=$(1) $(CMAKE_FLAGS) && cmake --build $(BUILD)
# A build folder that has the tests keeps them.
has_tests = $(if $(wildcard $(BUILD)/CTestTestfile.cmake),ON,OFF)
# A test that names no device is of the host, even where a GPU is the default.
ctest_in = HALYARD_DEVICE=host ctest --test-dir $(1) --parallel $$(nproc) --output-on-failure --no-tests=error --timeout 300
ctest = $(call ctest_in,$(BUILD))

all:
	@scripts/setup build
	@$(call build,$(has_tests))

demo: all
	$(BUILD)/bin/halyard run examples/mandelbrot.cl --grid 1920,1080 --time \
	    image=out:1080x1920:$(BUILD)/mandelbrot.png centre_x=-0.7 centre_y=0 width=4.2 limit=500
	@echo "The picture is $(BUILD)/mandelbrot.png"

test:
	@scripts/setup build test
	@$(call build,ON)
	$(ctest) --label-exclude 'programs|gpu|cross' $(CTEST_FLAGS)

# Debian's OpenCL programs, and all of piglit's OpenCL tests.
test-programs:
	@scripts/setup build test programs
	@$(call build,ON)
	$(ctest) --label-regex programs $(CTEST_FLAGS)

# The Vulkan device on lavapipe and RADV, and the cuda device on a simulation, beyond the sample in `test`. It needs no GPU.
test-vulkan:
	@scripts/setup build test
	@$(call build,ON)
	$(ctest) --label-regex gpu $(CTEST_FLAGS)

# Code for other processors, under qemu-user.
test-cross:
	@scripts/setup build test cross
	@$(call build,ON)
	$(ctest) --label-regex cross $(CTEST_FLAGS)

# The tests that use threads, under ThreadSanitizer. The plain build lends its compiler.
test-threads:
	@scripts/setup build test fuzz
	@$(call build,$(has_tests)) --target halyard-hlc
	@cmake -S tests/hardening/sanitizer -B $(THREADS_BUILD) -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=clang-19 \
	    -DCOMPILER_FOLDER=$(abspath $(BUILD))/lib/halyard
	@cmake --build $(THREADS_BUILD)
	$(call ctest_in,$(THREADS_BUILD)) $(CTEST_FLAGS)

# Each libFuzzer target for FUZZ_SECONDS. The plain build compiles the seeds.
test-fuzz:
	@scripts/setup build test fuzz
	@$(call build,$(has_tests)) --target halyard halyard-hlc
	@cmake -S . -B $(FUZZ_BUILD) -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=clang-19 -DHALYARD_SANITIZE=ON -DHALYARD_TESTS=ON
	@cmake --build $(FUZZ_BUILD) --target fuzzers
	@HALYARD_CACHE_DIR=$(abspath $(FUZZ_BUILD))/tests/cache \
	    tests/fuzz/run.py $(BUILD)/bin/halyard $(FUZZ_BUILD) $(FUZZ_SECONDS) $(FUZZ_FLAGS)

gpu_kernels = bench/kernels/*.cl tests/cases/*.cl

# What test-gpu needs of the compilers. Carry $(GPU_BUILD)/kernels to a machine that lacks them.
gpu-kernels: all
	@bench/gpu/prepare.py $(addprefix --nvcc ,$(shell PATH="$$PATH:/usr/local/cuda/bin" command -v nvcc)) \
	    $(BUILD)/bin/halyard $(GPU_BUILD)/kernels $(gpu_kernels)

# Checks and times each real GPU. Where those kernels were carried, it installs nothing and needs no LLVM.
test-gpu: $(if $(wildcard $(GPU_BUILD)/kernels),$(if $(wildcard $(BUILD)/bin/halyard),gpu-kernels),gpu-kernels)
	@cmake -S . -B $(GPU_BUILD)/runner --log-level=WARNING -DHALYARD_HLC=OFF -DHALYARD_COMMAND=OFF -DHALYARD_TESTS=OFF $(CMAKE_FLAGS)
	@cmake --build $(GPU_BUILD)/runner --target gpu_yardstick --parallel $$(nproc) >/dev/null
	@$(GPU_BUILD)/runner/bench/gpu_yardstick $(GPU_FLAGS) $(GPU_BUILD)/kernels $(gpu_kernels)

bench: all
	@scripts/setup bench cross
	@cmake --build $(BUILD) --target yardstick twins finalizer neon_job
	@$(BUILD)/bench/twins && echo
	@$(BUILD)/bench/finalizer bench/kernels/*.cl && echo
	@bench/checks.sh $(BUILD) && echo
	@bench/neon/estimate.py $(BUILD) $(BUILD)/bench/small/kernels/*.cl && echo
	@peers=$$(bench/peers.sh $(PEERS)) && $(BUILD)/bench/yardstick -d bench/kernels $(BENCH_FLAGS) \
	    halyard=$(BUILD)/lib/libhalyard-opencl.so$(if $(filter avx2,$(PEERS)),$(comma)HALYARD_CPU=avx2) $$peers

lint:
	@scripts/setup build test lint
	@$(call build,ON)
	@scripts/lint $(BUILD)

clean:
	rm -rf $(BUILD)

comma := ,
.PHONY: all demo test test-programs test-vulkan test-cross test-threads test-fuzz gpu-kernels test-gpu bench lint clean
.NOTPARALLEL:
