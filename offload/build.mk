# The builds with a device of their own.
offload: ## build/offload/offbench, for NVIDIA GPUs; needs no GPU to build
emulated: ## build/emulated/offbench, the GPU's team shapes on a CPU, for tests

offload_SOURCES := offload/gpu.c offload/launch_hook.c offload/memory.c
emulated_SOURCES := offload/emulated.c offload/memory.c

# Each file's kernels are linked for the device on their own (-r). Optimising all of them together
# takes minutes, and leaves the runtime's state checks in every kernel.
offload_FINISH = if grep -qa __omp_offloading_ $@; then \
	$(COMPILER) $(FLAGS) -r $(filter -L%,$(LIBRARIES)) $@ $(filter %_runtime,$(LIBRARIES)) -lomptarget.devicertl -o $@.linked && mv $@.linked $@; fi
offload_LINK_FLAGS = -fopenmp -lomptarget $(CFLAGS)

# A CUDA_HOME on Make's command line is an order. One from the environment is a first choice.
export CUDA_HOME GPU_ARCH
export CUDA_HOME_IS_FIRM := $(if $(filter command line,$(origin CUDA_HOME)),yes)

# They share a folder of objects, so they are built together.
.PHONY: gpu-programs bundle
gpu-programs:
	+@$(call build,offload,$(BUILD)/offload/classic-tuned $(BUILD)/offload/classic-tasks)

loopgpu: gpu-programs ## the loop-parallel crunch for the GPU, in the project's root
	@cp $(BUILD)/offload/classic-tuned $@

taskgpu: gpu-programs ## the task-parallel crunch for the GPU, in the project's root
	@cp $(BUILD)/offload/classic-tasks $@

# Compute nodes often differ from the machine that builds, so the bundle is not built for `native`.
bundle: ## build/bundle/, which runs on a GPU node that has a driver and no LLVM
	+@$(SUBMAKE) HOST_ARCH='$(or $(HOST_ARCH),portable)' host gpu-tests
	+@$(SUBMAKE) HOST_ARCH='$(or $(HOST_ARCH),portable)' CONFIG=host $(BUILD)/host/classic-reference
	offload/bundle.sh '$(BUILD)'
