# The build's GNUmakefile, but for --disable-unity. It compiles each folder of a library or a test program as one
# file, so headers are read and templates are instantiated once for all its sources. A folder in which two files use
# the same private name is compiled file by file instead, and contrib/lint.sh names the clash.

targets := $(shell sed -En 's/^am_(\w+_lib\w+_la|\w+_engine_la|\w+_test)_OBJECTS =.*/\1/p' Makefile)

# The batch of core/quota in core/libcore.la is unity/core_libcore_la/core/quota/all.cpp.
sources = $(filter %.cpp,$($1_SOURCES))
batches = $(addprefix unity/$1/,$(addsuffix all.$(if $(filter %_la,$1),lo,o),$(sort $(dir $(call sources,$1)))))
$(foreach target,$(targets),$(eval override am_$(target)_OBJECTS = $$(call batches,$(target))))

include Makefile

target = $(firstword $(subst /, ,$*))
members = $(foreach file,$(call sources,$(target)),$(if $(filter $*/,$(target)/$(dir $(file))),$(file)))

# $(call compile,COMMAND)
define compile
$(AM_V_CXX)printf '#include "%s"\n' $(members) >$(@D)/all.cpp
$(AM_V_at)$1 -Wno-subobject-linkage -MMD -MP -MT $@ -MF $@.d -c -o $@ $(@D)/all.cpp >$(@D)/all.log 2>&1 \
  && cat $(@D)/all.log || $1 -r -o $@ $(addprefix $(srcdir)/,$(members))
endef

unity/%/all.lo: Makefile
	@$(MKDIR_P) $(@D)
	$(call compile,$(LTCXXCOMPILE))

# Optimising the tests' own code takes longer than running it.
unity/%/all.o: Makefile
	@$(MKDIR_P) $(@D)
	$(call compile,$(CXXCOMPILE) $($(target)_CPPFLAGS) -O0)

objects := $(foreach each,$(targets),$(call batches,$(each)))
$(objects): $(BUILT_SOURCES) $(filter %.inc,$(CLEANFILES))
-include $(objects:=.d)

.PHONY: mostlyclean-unity
mostlyclean-am clean-am: mostlyclean-unity
mostlyclean-unity:
	rm -rf unity
