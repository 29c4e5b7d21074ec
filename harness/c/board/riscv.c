// picolibc starts a RISC-V chip itself. Its own console would be QEMU's standard error, so this
// one writes to the standard output.

#include <stdio.h>

#include <semihost.h>

static int put(char letter, FILE *file) {
    static int output = -1;
    (void)file;
    if (output < 0) output = sys_semihost_open(":tt", SH_OPEN_W);
    // Semihosting gives the number of bytes that it did not write.
    return sys_semihost_write(output, &letter, 1) == 0 ? (unsigned char)letter : EOF;
}

static FILE console = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
FILE *const stdin = &console, *const stdout = &console, *const stderr = &console;
