# Gives GNU Make the flags for the library in this folder.
#
#   MICROBAYES_CHIP = cortex-m0
#   include path/to/microbayes.mk
#   CFLAGS += $(MICROBAYES_CFLAGS)
#   LDLIBS += $(MICROBAYES_LDLIBS)
#
# Only the bundle needs MICROBAYES_CHIP. It is the folder of src/ that is for your chip.

microbayes_folder := $(dir $(lastword $(MAKEFILE_LIST)))
microbayes_library := $(firstword $(wildcard $(microbayes_folder)libmicrobayes.a \
  $(microbayes_folder)src/$(strip $(MICROBAYES_CHIP))/libmicrobayes.a))

ifeq ($(microbayes_library),)
microbayes_libraries := $(wildcard $(microbayes_folder)src/*/*.a $(microbayes_folder)src/*/*/*.a)
$(error Set MICROBAYES_CHIP to one of: \
  $(sort $(microbayes_libraries:$(microbayes_folder)src/%/libmicrobayes.a=%)))
endif

MICROBAYES_CFLAGS := -I$(firstword $(wildcard $(microbayes_folder)include $(microbayes_folder)src))
# The library is one object. Without --gc-sections, all of it would be linked.
# Without noexecstack, GNU ld warns that newlib, unlike this library, says nothing of its stack.
MICROBAYES_LDLIBS := $(microbayes_library) -Wl,--gc-sections,-z,noexecstack
