// The integer sums and the counter, against answers worked out by hand.

#include "expect.h"

// Readings of 3 + 2x with residuals of 1, -1, -1, 1, 0: the scatter is 4, and that of x is 10.
static const int16_t XS[5] = {1, 2, 4, 5, 3}, YS[5] = {6, 6, 10, 14, 9};

static void line(void) {
    mbayes_sums2_i16 sums, restored;
    int64_t found[2], noise;
    OK(mbayes_sums2_i16_init(&sums, sizeof sums));
    GIVES(NOT_IDENTIFIED, mbayes_sums2_i16_solve(&sums, 16, found, 2));
    for (int i = 0; i < 5; i++) OK(mbayes_sums2_i16_observe(&sums, &XS[i], 1, YS[i]));
    GIVES(WRONG_SIZE, mbayes_sums2_i16_observe(&sums, XS, 2, 0));
    GIVES(NULL_POINTER, mbayes_sums2_i16_observe(&sums, NULL, 1, 0));
    GIVES(OUT_OF_RANGE, mbayes_sums2_i16_solve(&sums, 61, found, 2));

    uint8_t flash[MBAYES_SUMS2_I16_SNAPSHOT_BYTES];
    size_t bytes;
    OK(mbayes_sums2_i16_save(&sums, flash, sizeof flash, &bytes));
    OK(mbayes_sums2_i16_load(&restored, sizeof restored, flash, bytes));
    OK(mbayes_sums2_i16_solve(&restored, 16, found, 2));
    EXPECT(found[0] == 3 << 16 && found[1] == 2 << 16);
    OK(mbayes_sums2_i16_noise_sd(&restored, 16, &noise));
    OK(mbayes_sums2_i16_sd(&restored, 16, found, 2));
    EXPECT(noise == 75674 && found[0] == 137469 && found[1] == 41449); // Roots of 4/3, 4.4, 0.4.
    mbayes_fixed_estimate next;
    OK(mbayes_sums2_i16_predictive(&restored, &XS[4], 1, 8, &next));
    EXPECT(next.mean == 9 << 8 && next.sd == 561); // The root of 4.8.

    static const float mean[2] = {0, 0}, sd[2] = {INFINITY, INFINITY};
    const mbayes_regression_prior flat = {.mean = mean, .sd = sd, .length = 2};
    mbayes_regression2 model;
    OK(mbayes_regression2_init(&model, sizeof model, &flat, mbayes_remember()));
    OK(mbayes_sums2_i16_merge(&sums, &restored));
    OK(mbayes_sums2_i16_drain(&sums, &model));
    ANSWERS(1.0, mbayes_regression2_noise_sd, &model);
    uint64_t left;
    OK(mbayes_sums2_i16_count(&sums, &left));
    EXPECT(left == 0);
}

static void levels(void) {
    mbayes_sums1_i32 counts;
    int64_t level;
    OK(mbayes_sums1_i32_init(&counts, sizeof counts));
    OK(mbayes_sums1_i32_observe(&counts, NULL, 0, -8000000));
    GIVES(OUT_OF_RANGE, mbayes_sums1_i32_observe(&counts, NULL, 0, 9000000));
    OK(mbayes_sums1_i32_solve(&counts, 0, &level, 1));
    EXPECT(level == -8000000);

    mbayes_sums1_f32 volts;
    const float tenth = 0.1f, eighth = 0.125f;
    GIVES(OUT_OF_RANGE, mbayes_sums1_f32_init(&volts, sizeof volts, &tenth, 1));
    OK(mbayes_sums1_f32_init(&volts, sizeof volts, &eighth, 1));
    OK(mbayes_sums1_f32_observe(&volts, NULL, 0, 3.3f));
    GIVES(NOT_FINITE, mbayes_sums1_f32_observe(&volts, NULL, 0, NAN));
    OK(mbayes_sums1_f32_solve(&volts, 3, &level, 1));
    EXPECT(level == 26);
}

static void counter(void) {
    mbayes_counter events;
    mbayes_fixed_estimate rate;
    OK(mbayes_counter_init(&events, sizeof events));
    for (uint32_t i = 0; i < 4; i++) OK(mbayes_counter_observe(&events, i));
    OK(mbayes_counter_solve(&events, 3, &rate));
    EXPECT(rate.mean == 13 && rate.sd == 5); // 6.5/4, and the root of 6.5 over 4.

    MODEL(bernoulli, faults, 1.0f, 1.0f);
    GIVES(OUT_OF_RANGE, mbayes_counter_drain_trials(&events, &faults));
    MODEL(poisson, arrivals, 1.0f, 1.0f);
    OK(mbayes_counter_drain_events(&events, &arrivals));
    mbayes_gamma posterior;
    OK(mbayes_poisson_posterior(&arrivals, &posterior));
    ANSWERS(7.0 / 5.0, mbayes_gamma_mean, &posterior);
    GIVES(NOT_KNOWN_YET, mbayes_counter_solve(&events, 3, &rate));
}

int main(void) {
    line();
    levels();
    counter();
    return failures != 0;
}
