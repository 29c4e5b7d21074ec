// The self-test notices each float mode that changes the bits.

#include "expect.h"

#ifdef __ARM_FP
enum { UPWARD = 1 << 22, DOWNWARD = 2 << 22, TOWARD_ZERO = 3 << 22, FLUSH = 1 << 24 };

static mbayes_status self_test_in(uint32_t fpscr) {
    __asm__ volatile("vmsr fpscr, %0" ::"r"(fpscr) : "memory");
    return mbayes_self_test();
}
#endif

int main(void) {
    OK(mbayes_self_test());
#ifdef __ARM_FP
    GIVES(FLUSH_TO_ZERO, self_test_in(FLUSH));
    GIVES(WRONG_ROUNDING, self_test_in(UPWARD));
    GIVES(WRONG_ROUNDING, self_test_in(DOWNWARD));
    GIVES(WRONG_ROUNDING, self_test_in(TOWARD_ZERO));
    OK(self_test_in(0));
    puts("the self-test notices flush-to-zero, and each other rounding mode");
#endif
    return failures != 0;
}
