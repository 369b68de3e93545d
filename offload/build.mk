# The builds with a device of their own.
offload: ## build/offload/offbench, for NVIDIA's or AMD's GPUs; needs no GPU to build
emulated: ## build/emulated/offbench, the GPU's team shapes on a CPU, for tests

offload_SOURCES = offload/gpu.c offload/memory.c $(wildcard offload/$(VENDOR)/*.c) \
	$(if $(filter nvidia,$(VENDOR)),,offload/primitives/plain_queue.c)
emulated_SOURCES := offload/emulated.c offload/memory.c offload/primitives/plain_queue.c

# $(call offload_FINISH,DRAFT,OBJECT): with clang, each file's kernels are linked for the device on
# their own; toolchain.sh says why. That step has no flag against its warning for each `simd` loop.
offload_FINISH = $(if $(DEVICE_LINK),if grep -qa __omp_offloading_ $(1); then \
	said=$$($(COMPILER) $(FLAGS) -r $(1) $(DEVICE_LINK) -o $(2) 2>&1); status=$$?; rm $(1); \
	echo "$$said" | grep -vE '^$$|loop not vectorized' >&2; exit $$status; else mv $(1) $(2); fi)

# A CUDA_HOME on Make's command line is an order. One from the environment is a first choice.
export CUDA_HOME GPU_ARCH
export CUDA_HOME_IS_FIRM := $(if $(filter command line,$(origin CUDA_HOME)),yes)

# They share a folder of objects, so they are built together.
.PHONY: gpu-programs bundle bundled-programs
gpu-programs:
	+@$(call build,offload,$(BUILD)/offload/classic-tuned $(BUILD)/offload/classic-tasks)

loopgpu: gpu-programs ## the loop-parallel crunch for the GPU, in the project's root
	@cp $(BUILD)/offload/classic-tuned $@

taskgpu: gpu-programs ## the task-parallel crunch for the GPU, in the project's root
	@cp $(BUILD)/offload/classic-tasks $@

# Its programs have a build folder of their own: they take another compiler, and are not for the
# `native` CPU, since compute nodes often differ from the machine that builds.
bundle: ## build/bundle/, which runs on a GPU node that has a driver and no LLVM
	@tools/folder.sh make '$(BUILD)/for-bundle'
	+@$(SUBMAKE) BUILD='$(BUILD)/for-bundle' BUNDLE=yes HOST_ARCH='$(or $(HOST_ARCH),portable)' bundled-programs
	@offload/bundle.sh '$(BUILD)'

bundled-programs: gpu-tests gprof
	+@$(call build,host,$(BUILD)/host/offbench $(BUILD)/host/classic-reference)
