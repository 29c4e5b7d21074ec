# Give your chip's compiler, flags and start-up code:
#
#   make MICROBAYES_CHIP=cortex-m0 CC=arm-none-eabi-gcc CFLAGS="-mcpu=cortex-m0 -Os" \
#        LDFLAGS="--specs=nosys.specs -T my_chip.ld" STARTUP=my_startup.c

include ../microbayes.mk

calibrate.elf: calibrate.c
	$(CC) $(CFLAGS) $(MICROBAYES_CFLAGS) $(LDFLAGS) $< $(STARTUP) $(MICROBAYES_LDLIBS) -o $@
