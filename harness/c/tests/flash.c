// Small programs, for the flash that each adds to one that does nothing. Define EXACT, ROBUST or
// SUMS. All have two coefficients, and restore and save their state.

#include "microbayes.h"

#if defined(EXACT) || defined(ROBUST)

#ifdef ROBUST
#define MODEL(operation) mbayes_regression2_robust##operation
static uint8_t page[MBAYES_REGRESSION2_ROBUST_SNAPSHOT_BYTES];
#define OBSERVE(features, reading) MODEL(_observe)(&model, features, 2, reading)
#else
#define MODEL(operation) mbayes_regression2##operation
static uint8_t page[MBAYES_REGRESSION2_SNAPSHOT_BYTES];
static mbayes_gate gate = {.sds = 4.0f};
#define OBSERVE(features, reading) MODEL(_observe_gated)(&model, features, 2, reading, &gate)
#endif

static volatile float sensor, actuator;

// A calibration that forgets and keeps glitches out, with a 95% interval.
int main(void) {
    static const float mean[2] = {0.0f, 0.0f}, sd[2] = {100.0f, 1.0f};
    static const mbayes_regression_prior prior = {mean, sd, 2, 0.1f, 1.0f};
    static MODEL() model;
    const float features[2] = {1.0f, sensor};
    mbayes_student next;
    float lower, upper;
    size_t bytes;
    if (MODEL(_init)(&model, sizeof model, &prior, mbayes_window(500)) ||
        MODEL(_restore)(&model, page, sizeof page) || OBSERVE(features, sensor) ||
        MODEL(_predictive)(&model, features, 2, &next) ||
        mbayes_student_interval(&next, 0.95f, &lower, &upper) ||
        MODEL(_save)(&model, page, sizeof page, &bytes)) {
        return 1;
    }
    actuator = lower;
    actuator = upper;
    return 0;
}

#elif defined(SUMS)

static volatile int16_t sensor, actuator;

// Integer sums, solved with their sds.
int main(void) {
    static mbayes_sums2_i16 sums;
    static uint8_t page[MBAYES_SUMS2_I16_SNAPSHOT_BYTES];
    const int16_t counts = sensor;
    int64_t coefficients[2], sd[2];
    size_t bytes;
    if (mbayes_sums2_i16_init(&sums, sizeof sums) ||
        mbayes_sums2_i16_restore(&sums, page, sizeof page) ||
        mbayes_sums2_i16_observe(&sums, &counts, 1, sensor) ||
        mbayes_sums2_i16_solve(&sums, 8, coefficients, 2) ||
        mbayes_sums2_i16_sd(&sums, 8, sd, 2) ||
        mbayes_sums2_i16_save(&sums, page, sizeof page, &bytes)) {
        return 1;
    }
    actuator = (int16_t)(coefficients[1] + sd[1]);
    return 0;
}

#else

int main(void) { return 0; }

#endif
