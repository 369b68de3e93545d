# The libraries that `offlab profile` and `offlab check` put into other people's programs. They come
# with the host build, but take none of its flags: they must bring no OpenMP runtime of their own,
# and run on any CPU.
ifeq ($(CONFIG),host)
$(OUT)/offbench: | $(OUT)/libofflab-profile.so $(OUT)/libofflab-check.so

$(OUT)/libofflab-profile.so: $(wildcard src/profile/*.[ch])
$(OUT)/libofflab-check.so: $(wildcard src/sanitizer/*.[ch])
$(OUT)/libofflab-check.so: OPTIMISE = -O3 -ftls-model=initial-exec

$(OUT)/libofflab-profile.so $(OUT)/libofflab-check.so: $(wildcard src/runtime/*.[ch]) $(OUT)/config.mk
	@$(COMPILER) -O2 $(OPTIMISE) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -fPIC -shared -fvisibility=hidden \
		$(filter %.c,$^) -ldl -lpthread -lrt -o $@
endif
