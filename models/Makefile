# Builds this folder alone against the PyTorch that `python3` imports, holds CUDA to the CPU's answers where there is a
# GPU, and prints throughput by batch size beside eager PyTorch. It also needs CMake, a C++23 compiler and GoogleTest.

BUILD ?= build
TORCH = $(shell python3 -c 'import torch; print(torch.utils.cmake_prefix_path)')

export OMP_NUM_THREADS := 1

.PHONY: check
check:
	cmake -S . -B $(BUILD) -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH=$(TORCH)
	cmake --build $(BUILD) --parallel $(shell getconf _NPROCESSORS_ONLN) --target models_test models_bench
	$(BUILD)/bin/models_test
	python3 bench/eager.py $(BUILD)/bin/models_bench
