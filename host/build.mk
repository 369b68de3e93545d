# The builds that run on the CPU alone.
host: ## build/host/offbench, for CPU threads and vector units
gprof: ## build/gprof/offbench, sequential and built with -pg
likwid: ## build/likwid/offbench, with a marker region for each function
sanitized: ## build/sanitized/offbench, under AddressSanitizer and UBSan

host_SOURCES := host/device.c offload/primitives/plain_queue.c host/gcc_teams.c
sanitized_SOURCES := $(host_SOURCES)
gprof_SOURCES := host/device.c offload/primitives/plain_queue.c $(wildcard host/serial/*.c)
likwid_SOURCES := $(host_SOURCES) host/markers.c

number_crunching: ## the sequential crunch, in the project's root
	+@$(call build,host,$(BUILD)/host/classic-reference) && cp $(BUILD)/host/classic-reference $@
