// `_load` takes no more stack than twice its struct and a kilobyte.

#include "expect.h"

enum { ROOM = 8192, PAINT = 0xa5 };

static volatile uint8_t *deepest;

// Paints the stack that the caller's next call will use.
static __attribute__((noinline)) void paint(void) {
    volatile uint8_t room[ROOM];
    for (size_t i = 0; i < ROOM; i++) room[i] = PAINT;
    // By way of a number, since the array itself is about to end.
    volatile uintptr_t address = (uintptr_t)room;
    deepest = (volatile uint8_t *)address;
}

static __attribute__((noinline)) void report(const char *type, size_t size) {
    size_t used = ROOM;
    while (used > 0 && deepest[ROOM - used] == PAINT) used--;
    printf("%s_load takes %u bytes of stack for a struct of %u\n", type, (unsigned)used,
           (unsigned)size);
    EXPECT(used >= size && used <= 2 * size + 1024);
}

static uint8_t page[2048];

#define RELOAD(type, model)                                       \
    do {                                                          \
        size_t bytes;                                             \
        OK(type##_save(&model, page, sizeof page, &bytes));       \
        paint();                                                  \
        OK(type##_load(&model, sizeof model, page, bytes));       \
        report(#type, sizeof model);                              \
    } while (0)

int main(void) {
    static const float mean[16], sd[16] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    static union {
        mbayes_regression16 exact;
        mbayes_regression4_robust robust;
        mbayes_normal_detector detector;
    } model;
    mbayes_regression_prior prior = {mean, sd, 16, 0.1f, 1.0f};
    OK(mbayes_regression16_init(&model.exact, sizeof model.exact, &prior, mbayes_remember()));
    RELOAD(mbayes_regression16, model.exact);

    prior.length = 4;
    const mbayes_forgetting window = mbayes_window(500);
    OK(mbayes_regression4_robust_init(&model.robust, sizeof model.robust, &prior, window));
    RELOAD(mbayes_regression4_robust, model.robust);

    const mbayes_normal_prior level = mbayes_level_prior(20.0f, 0.1f);
    const mbayes_detector_settings settings = mbayes_detector_defaults();
    OK(mbayes_normal_detector_init(&model.detector, sizeof model.detector, &level, &settings));
    RELOAD(mbayes_normal_detector, model.detector);
    return failures != 0;
}
