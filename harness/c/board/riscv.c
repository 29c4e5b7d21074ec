// picolibc starts a RISC-V chip itself. Its own console would be QEMU's standard error, so this
// one writes to the standard output.

#include <stdio.h>
#include <unistd.h>

static int put(char letter, FILE *file) {
    (void)file;
    return write(STDOUT_FILENO, &letter, 1) == 1 ? (unsigned char)letter : EOF;
}

static FILE console = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
FILE *const stdin = &console, *const stdout = &console, *const stderr = &console;
