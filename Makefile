# offbench. `make help` lists the targets; docs/guide/building.md explains the variables.
VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' analysis/pyproject.toml)
BUILD ?= build
RESULTS ?= results
PREFIX ?= /usr/local
WORKLOADS ?=
export TOOLCHAINS INSTALL_PACKAGES

VENV := $(BUILD)/venv
export MPLCONFIGDIR ?= $(abspath $(VENV))/matplotlib# not in the home folder
OFFLAB := OFFBENCH_BUILD='$(BUILD)' $(VENV)/bin/offlab
SUBMAKE := $(MAKE) --no-print-directory $(if $(filter 0,$(MAKELEVEL)),$(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all help run test test-gpu test-toolchains toolchain lint lock figures venv install dist clean FORCE

help: ## this list
	@sed -n 's/^\([a-z_ -]*\):.*## \(.*\)/\1|\2/p' $(MAKEFILE_LIST) | awk -F'|' '{printf "%-34s %s\n", $$1, $$2}'

# Configuring the GPU build chooses the compiler, so it comes first.
all: ## the host build, and the offload build where its toolchain can be had
	+@if $(CONFIGURE) offload '$(BUILD)'; then $(SUBMAKE) host offload; \
	else $(SUBMAKE) host && echo "No offload build, for the reason above; the host build is ready."; fi

run: all venv ## build, run the quick study on the GPU or else the CPU, and write its report
	@$(OFFLAB) run quick --out '$(RESULTS)'
	@$(OFFLAB) report '$(RESULTS)/quick' --out '$(RESULTS)/report'
	@echo 'To put offbench, offlab and clang on PATH: eval "$$($(VENV)/bin/offlab env)"'

# $(call install-if-asked,DEBIAN_PACKAGES)
install-if-asked = $(if $(filter yes,$(INSTALL_PACKAGES)),tools/packages.sh $(1),:)

test: $(VENV)/.with-test ## build everything, and run the tests
	@$(call install-if-asked,likwid slurm-wlm munge iproute2 binutils chromium-headless-shell) || echo "Their tests will be skipped."
	+@$(SUBMAKE) host gprof
	+@for build in gpu-tests emulated sanitized likwid mpi-library; do \
		$(SUBMAKE) $$build || { [ "$$CI" != true ] && echo "The tests of the $$build build will be skipped."; } || exit; done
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
	@$(call install-if-asked,shellcheck likwid)
	tools/lint.sh '$(VENV)'

figures: venv host ## regenerate the published figures and tables from the committed records
	OFFBENCH_BUILD='$(BUILD)' $(VENV)/bin/python analysis/figures.py

venv: $(VENV)/.with-base ## offlab, in a virtual environment
$(VENV)/.with-%: analysis/pyproject.toml analysis/requirements.lock
	@tools/venv.sh '$(VENV)' $(filter-out base,$*)
	@touch $@

lock: $(VENV)/.with-lint ## bring analysis/requirements.lock up to date with pyproject.toml
	cd analysis && echo setuptools | $(abspath $(VENV))/bin/uv pip compile --quiet --no-cache --universal --python-version 3.11 \
		--extra test --extra lint --custom-compile-command 'make lock' --output-file requirements.lock $(UV_FLAGS) pyproject.toml -

toolchain: ## fetch the pinned clang, CUDA tools, Python and packages, for a machine that is offline
	@for tool in $(or $(TOOLS),llvm-19 cuda-12 python wheels); do tools/toolchains/get.sh $$tool || exit; done

install: all gprof ## offbench and offlab under PREFIX
	+@for build in emulated likwid; do $(SUBMAKE) $$build || echo "No $$build build, for the reason above."; done
	tools/install.sh '$(BUILD)' '$(subst ','\'',$(PREFIX))'

dist: ## a source tarball
	tools/dist.sh '$(BUILD)' $(VERSION)

clean: ## remove the programs; keep the toolchain, the virtual environment and results
	rm -f $(BUILD)/compiler.txt number_crunching loopgpu taskgpu
	tools/folder.sh remove $(addprefix $(BUILD)/,$(BUILDS) bin bundle for-bundle mpi)

include host/build.mk offload/build.mk tools/rules.mk src/runtime/build.mk
include src/commands/build.mk src/mpi/build.mk
-include tests/fuzz/build.mk
