// A program that learns by integer sums, solves with sds, saves and restores, for its flash.

#include "microbayes.h"

static volatile int16_t sensor, actuator;

int main(void) {
    static mbayes_sums2_i16 sums;
    static uint8_t flash[MBAYES_SUMS2_I16_SNAPSHOT_BYTES];
    const int16_t counts = sensor;
    int64_t coefficients[2], sd[2];
    size_t bytes;
    if (mbayes_sums2_i16_init(&sums, sizeof sums) ||
        mbayes_sums2_i16_restore(&sums, flash, sizeof flash) ||
        mbayes_sums2_i16_observe(&sums, &counts, 1, sensor) ||
        mbayes_sums2_i16_solve(&sums, 8, coefficients, 2) ||
        mbayes_sums2_i16_sd(&sums, 8, sd, 2) ||
        mbayes_sums2_i16_save(&sums, flash, sizeof flash, &bytes)) {
        return 1;
    }
    actuator = (int16_t)(coefficients[1] + sd[1]);
    return 0;
}
