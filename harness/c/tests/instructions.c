// Prints the instructions in one update of a regression, on a Cortex-M whose clock counts them.

#include "expect.h"

#define SYSTICK ((volatile uint32_t *)0xE000E010)
enum { CONTROL, RELOAD, CURRENT };
enum { ON_THE_CORE_CLOCK = 5, TOP = 0xffffff, TURNS = 50000, ROWS = 64 };

static uint32_t ticks_since(uint32_t start) { return (start - SYSTICK[CURRENT]) & TOP; }

// The ticks of 2 x TURNS instructions.
static uint32_t calibration(void) {
    uint32_t turns = TURNS, start = SYSTICK[CURRENT];
    __asm__ volatile(".syntax unified\n1: subs %0, #1\n bne 1b" : "+l"(turns) : : "cc");
    return ticks_since(start);
}

int main(void) {
    static const float mean[4] = {0, 0, 0, 0}, sd[4] = {10, 10, 10, 10};
    static const mbayes_regression_prior prior = {mean, sd, 4, 0.1f, 1.0f};
    static mbayes_regression4 model;
    static float values[ROWS + 4];
    for (int i = 0; i < ROWS + 4; i++) values[i] = (float)(i * i % 37) / 19.0f - 1.0f;
    OK(mbayes_regression4_init(&model, sizeof model, &prior, mbayes_remember()));

    SYSTICK[RELOAD] = TOP;
    SYSTICK[CONTROL] = ON_THE_CORE_CLOCK;
    uint32_t ticks = 0;
    int statuses = 0;
    // The first pass warms the model up.
    for (int pass = 0; pass < 2; pass++) {
        uint32_t start = SYSTICK[CURRENT];
        for (int i = 0; i < ROWS; i++) {
            statuses |= mbayes_regression4_observe(&model, &values[i], 4, values[i + 4]);
        }
        ticks = ticks_since(start);
    }
    OK(statuses);
    printf("%lu\n", (unsigned long)((uint64_t)ticks * 2 * TURNS / calibration() / ROWS));
    return failures != 0;
}
