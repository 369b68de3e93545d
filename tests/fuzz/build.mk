# libFuzzer targets for the parsers. Each keeps its corpus, and any input that breaks it, in
# $(BUILD)/fuzz. They are made by the rules of the sanitized build.
FUZZ ?= npy matrix_market sweep
FUZZ_SECONDS ?= 600

.PHONY: fuzz fuzzers
fuzz: venv ## slow: fuzz the .npy, Matrix Market and option parsers; needs clang
	+@$(SUBMAKE) BUILD='$(BUILD)/fuzz' CFLAGS=-fsanitize=fuzzer-no-link fuzzers
	$(VENV)/bin/python tests/fuzz/seeds.py '$(BUILD)/fuzz'
	cd '$(BUILD)/fuzz' && for target in $(FUZZ); do \
		ASAN_OPTIONS=detect_leaks=0 sanitized/fuzz-$$target -max_total_time=$(FUZZ_SECONDS) -max_len=2048 -timeout=20 \
			-dict=$$target.dict -artifact_prefix=$$target- -print_final_stats=1 $$target || exit; done

fuzzers:
	+@$(call build,sanitized,$(addprefix $(BUILD)/sanitized/fuzz-,$(FUZZ)))

ifdef CONFIG
FUZZED := $(patsubst %,src/commands/%.c,arguments compile library loading sweep values) \
	$(patsubst %,src/workloads/spmv/%.c,matrix_market triplets) tests/fuzz/refusal.c
WRAPPED := fail allocate_or_fail reallocarray fopen host_bytes_available

$(OUT)/fuzz-%: private LIBRARIES += -fsanitize=fuzzer $(WRAPPED:%=-Wl,--wrap=%)
$(OUT)/fuzz-%: $(OUT)/tests/fuzz/%.o $(CORE) $(call objects,$(FUZZED))
	$(link)
endif
