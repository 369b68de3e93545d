# How one build is made. `make NAME` has a script choose the compiler and flags and write them to
# $(BUILD)/NAME/config.mk; it then runs Make again with CONFIG=NAME, which selects the rules below.
BUILDS := host offload emulated gprof likwid sanitized

HARNESS := $(wildcard $(patsubst %,src/%/*.c,base run check measure output))
COMMANDS := $(filter-out %/classic.c,$(wildcard src/commands/*.c src/ceilings/*.c))
KERNELS := $(wildcard src/workloads/*.c src/workloads/*/*.c)
TEST_WORKLOADS := $(wildcard tests/offbench/workloads/*.c docs/example/smooth.c)

# Make's own default for CC is no choice of the user's.
CHOSEN_CC := $(if $(filter default,$(origin CC)),,$(CC))
CONFIGURE = CC='$(CHOSEN_CC)' CC_IS_FIRM='$(findstring command,$(origin CC))' BUNDLE='$(BUNDLE)' \
	HOST_ARCH='$(HOST_ARCH)' EXTRA_CFLAGS='$(CFLAGS)' tools/configure.sh

# $(call build,NAME,TARGET)
# What a compiler says of a build that succeeds is shown too: it may be about a user's WORKLOADS.
build = $(CONFIGURE) $(1) '$(BUILD)' && \
	tools/step.sh '$(BUILD)/$(1)/build.log' 'Building $(firstword $(2))' $(SUBMAKE) -s CONFIG=$(1) $(2) && \
	sed '/^\[[0-9]*\/[0-9]*\] /d' '$(BUILD)/$(1)/build.log' >&2

.PHONY: $(BUILDS) number_crunching loopgpu taskgpu
$(BUILDS):
	+@$(call build,$@,$(BUILD)/$@/offbench)

ifndef CONFIG
.NOTPARALLEL: # each build uses every core, and has the terminal's last line to itself
else
OUT := $(BUILD)/$(CONFIG)
include $(OUT)/config.mk

objects = $(patsubst %.c,$(OUT)/%.o,$(1))
COMPILE = $(COMPILER) $(FLAGS) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -Isrc/include -Isrc -I$(MACHINE) -Ioffload/primitives -MMD -MP
CORE := $(call objects,$(HARNESS) $($(CONFIG)_SOURCES)) $(OUT)/build-info.o
USERS := $(patsubst /%.c,$(OUT)/users/%.o,$(abspath $(WORKLOADS)))

# Prints the count that tools/step.sh shows. A program's objects are most of the work.
TOTAL := $(words $(CORE) $(COMMANDS) $(KERNELS) $(USERS) $(if $(filter %-tests,$(MAKECMDGOALS)),$(TEST_WORKLOADS)))
count = $(eval STARTED += $@)echo '[$(words $(STARTED))/$(TOTAL)] $@'

# An object gets its name only when it is finished: an interrupted build must leave no other.
define compile
@mkdir -p $(@D) && $(count)
@$(COMPILE) -MT $@ -MF $(@:.o=.d) -c $< -o $@-draft.o
@$(or $(call $(CONFIG)_FINISH,$@-draft.o,$@),mv $@-draft.o $@)
endef

# Where a bundle or an installed program has its runtime. As an RPATH, which is the older tag, it
# comes before a site's LD_LIBRARY_PATH.
BESIDE_THE_PROGRAM := -Wl,-rpath,'$$ORIGIN/lib' $(if $(BUNDLE),-Xlinker --disable-new-dtags)

# The digest leaves out build-info.o, which changes with every commit.
define link
@echo "const char PROGRAM_DIGEST[] = \"$$(cat $(filter-out %/build-info.o,$^) | sha256sum | cut -c-16)\";" | \
	$(COMPILER) -x c -c - -o $@-digest.o
@$(COMPILER) $(or $(LINK_FLAGS),$(FLAGS)) $^ $@-digest.o $(BESIDE_THE_PROGRAM) $(LIBRARIES) -o $@
endef

$(OUT)/%.o: %.c $(OUT)/config.mk
	$(compile)

$(OUT)/users/%.o: /%.c $(OUT)/config.mk
	$(compile)

$(filter-out $(wildcard $(abspath $(WORKLOADS))),$(abspath $(WORKLOADS))):
	@echo "WORKLOADS: there is no file $@ (separate files with spaces; a path cannot hold one)" >&2; false

# Rewritten only when its text changes, which a change of WORKLOADS does too.
$(OUT)/build-info.c: FORCE
	@tools/build-info.sh $@ '$(VERSION)' '$(COMPILER)' '$(FLAGS)' '$(CUDA_VERSION)' '$(ARCHITECTURES)' '$(USERS)'

$(OUT)/starters.c: $(wildcard src/starters/*.c) tools/embed-starters.sh
	@tools/embed-starters.sh $(filter %.c,$^) >$@

$(OUT)/build-info.o $(OUT)/starters.o: %.o: %.c $(OUT)/config.mk
	@$(COMPILE) -c $< -o $@

$(OUT)/offbench: $(USERS)
$(OUT)/offbench-tests: $(call objects,$(TEST_WORKLOADS))
$(OUT)/offbench $(OUT)/offbench-tests: $(CORE) $(OUT)/starters.o $(call objects,$(COMMANDS) $(KERNELS))
	$(link)

$(OUT)/offbench: | $(BUILD)/bin/offbench
$(BUILD)/bin/offbench: tools/launchers/offbench.sh
	@tools/folder.sh make $(@D) && install $< $@

$(OUT)/classic-%.o: src/commands/classic.c $(OUT)/config.mk
	@$(COMPILE) -DCLASSIC_VARIANT='"$*"' -c $< -o $@

$(OUT)/classic-%: $(OUT)/classic-%.o $(CORE) $(call objects,$(wildcard src/workloads/crunch/*.c))
	$(link)

.PRECIOUS: $(OUT)/%.o $(OUT)/classic-%.o
$(OUT)/%.d: ;
-include $(shell find $(OUT) -name '*.d')
endif
