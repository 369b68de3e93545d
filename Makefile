# offbench. `make help` lists the targets; docs/guide/building.md explains the variables.
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' analysis/pyproject.toml)
BUILD ?= build
RESULTS ?= results
PREFIX ?= /usr/local
WORKLOADS ?=
export TOOLCHAINS INSTALL_PACKAGES

VENV := $(BUILD)/venv
OFFLAB := OFFBENCH_BUILD='$(BUILD)' $(VENV)/bin/offlab
SUBMAKE := $(MAKE) --no-print-directory $(if $(filter 0,$(MAKELEVEL)),$(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all help run test test-gpu test-toolchains toolchain lint figures venv install dist clean FORCE

help: ## this list
	@sed -n 's/^\([a-z_ -]*\):.*## \(.*\)/\1|\2/p' $(MAKEFILE_LIST) | awk -F'|' '{printf "%-34s %s\n", $$1, $$2}'

all: host ## the host build, and the offload build where its toolchain can be had
	+@$(SUBMAKE) offload || echo "No offload build, for the reason above; the host build is ready."

run: all venv ## build, run the quick study on the GPU or else the CPU, and write its report
	$(OFFLAB) run quick --out '$(RESULTS)'
	$(OFFLAB) report '$(RESULTS)/quick' --out '$(RESULTS)/report'

test: $(VENV)/.with-test ## get what the tests need, build everything, and run them
	@tools/packages.sh likwid slurm-wlm munge iproute2 binutils libclang-rt-19-dev chromium-headless-shell || echo "Their tests will be skipped."
	+@$(SUBMAKE) host gprof
	+@for build in gpu-tests emulated sanitized likwid mpi-library; do \
		$(SUBMAKE) $$build || { [ "$$CI" != true ] && echo "make $$build failed: its tests will be skipped."; } || exit; done
	OFFBENCH_BUILD='$(abspath $(BUILD))' $(VENV)/bin/pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(PYTEST_FLAGS)

test-gpu: $(VENV)/.with-test host gpu-tests ## run the tests that need a GPU; fails without one
	PYTHON='$(abspath $(VENV))/bin/python' tools/test-gpu.sh '$(BUILD)' $(PYTEST_FLAGS)

# offbench-tests also holds the tests' own workloads, so that a GPU node need compile nothing.
.PHONY: gpu-tests
gpu-tests:
	+@$(call build,offload,$(addprefix $(BUILD)/offload/,offbench offbench-tests classic-tuned classic-tasks))

test-toolchains: $(VENV)/.with-test host ## slow: build the bundle and every kind of card with each compiler
	OFFBENCH_BUILD='$(abspath $(BUILD))' $(VENV)/bin/pytest tests/offbench/slow_toolchains.py -v $(PYTEST_FLAGS)

lint: $(VENV)/.with-lint ## clang-format, clang-tidy, ruff, mypy and shellcheck
	tools/lint.sh '$(VENV)'

figures: venv host ## regenerate the published figures and tables from the committed records
	OFFBENCH_BUILD='$(BUILD)' $(VENV)/bin/python analysis/figures.py

venv: $(VENV)/.with-base ## offlab, in a virtual environment
$(VENV)/.with-%: analysis/pyproject.toml
	@tools/venv.sh '$(VENV)' $(filter-out base,$*)
	@touch $@

toolchain: ## fetch the pinned clang, CUDA tools, Python and packages, for a machine that is offline
	@for tool in $(or $(TOOLS),llvm-19 cuda-12 python wheels); do tools/toolchains/get.sh $$tool || exit; done

install: all gprof ## offbench and offlab under PREFIX
	+@$(SUBMAKE) likwid || echo "No likwid build, for the reason above."
	tools/install.sh '$(BUILD)' '$(subst ','\'',$(PREFIX))'

dist: ## a source tarball
	tools/dist.sh '$(BUILD)' $(VERSION)

clean: ## remove the programs; keep the toolchain, the virtual environment and results
	rm -rf $(addprefix $(BUILD)/,$(BUILDS) bundle for-bundle mpi) number_crunching loopgpu taskgpu

include host/build.mk offload/build.mk tools/rules.mk src/profile/build.mk
include src/commands/build.mk src/mpi/build.mk
-include tests/fuzz/build.mk
