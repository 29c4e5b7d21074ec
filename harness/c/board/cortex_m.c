// Starts a Cortex-M, and hands main's status to QEMU.

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CPACR (*(volatile uint32_t *)0xE000ED88)
#define FPU_FULL_ACCESS (0xFu << 20)

extern char data_in_flash[], data_start[], data_end[], bss_start[], bss_end[];
void initialise_monitor_handles(void);
int main(void);

void reset(void) {
#ifdef __ARM_FP
    CPACR |= FPU_FULL_ACCESS;
    __asm__ volatile("dsb\n isb" ::: "memory");
#endif
    memcpy(data_start, data_in_flash, (size_t)(data_end - data_start));
    memset(bss_start, 0, (size_t)(bss_end - bss_start));
    initialise_monitor_handles();
    int status = main();
    fflush(stdout);
    _exit(status);
}

static void fault(void) {
    static const char message[] = "a hard fault; the stack may have overflowed\n";
    write(STDERR_FILENO, message, sizeof message - 1);
    _exit(1);
}

// Reset, NMI and HardFault. The linker script puts the stack's top before them.
__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    reset, fault, fault};
