# The library that `offlab profile` loads into other people's programs. It comes with the host build,
# but takes none of its flags: it must bring no OpenMP runtime of its own, and run on any CPU.
ifeq ($(CONFIG),host)
$(OUT)/offbench: | $(OUT)/libofflab-profile.so

$(OUT)/libofflab-profile.so: $(wildcard src/profile/*.[ch]) $(OUT)/config.mk
	@$(COMPILER) -O2 -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -fPIC -shared -fvisibility=hidden \
		$(filter %.c,$^) -ldl -lpthread -lrt -o $@
endif
