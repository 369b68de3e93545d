# What lets a program take a user's workload as a shared library: it exports its functions, and has
# beside it a script that compiles with this build's own command.
ifdef CONFIG
$(OUT)/offbench: private LIBRARIES += -rdynamic
$(OUT)/offbench: | $(OUT)/offbench.compile

# Generic mode, variables moved to the heap, and spills: what makes a GPU kernel slow in silence.
REMARKS := $(if $(findstring --offload-arch,$(FLAGS)),-Rpass-missed=openmp-opt -Rpass-analysis=openmp-opt) \
	$(if $(findstring nvptx64-nvidia-cuda,$(FLAGS)),-Xcuda-ptxas --warn-on-spills)

# Written every time, since it names this folder, which may have been moved or copied.
$(OUT)/offbench.compile: FORCE
	@tools/recipe.sh write $@ tools/compile-workload.sh $(filter-out -MMD -MP,$(COMPILE)) $(REMARKS) -- $(filter-out -rdynamic,$(LIBRARIES))
endif
