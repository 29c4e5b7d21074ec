// The Kalman filter's functions, against answers worked out by hand.

#include "expect.h"

// Readings of 1 and 4, a unit of time apart, with a noise and a drift of 1.
static void level(void) {
    const mbayes_part parts[] = {mbayes_part_level(1.0f)};
    mbayes_kalman1 filter, loaded;
    mbayes_gaussian known;
    mbayes_innovation innovation;
    GIVES(OUT_OF_RANGE, mbayes_kalman1_init(&filter, sizeof filter, parts, 1, 0.0f));
    OK(mbayes_kalman1_init(&filter, sizeof filter, parts, 1, 1.0f));
    GIVES(UNOBSERVED, mbayes_kalman1_state(&filter, 0, &known));
    OK(mbayes_kalman1_observe(&filter, NULL, 0, 1.0f, NULL));
    GIVES(OUT_OF_RANGE, mbayes_kalman1_advance(&filter, -1.0f));
    OK(mbayes_kalman1_advance(&filter, 1.0f));
    GIVES(NOT_FINITE, mbayes_kalman1_observe(&filter, NULL, 0, NAN, NULL));
    OK(mbayes_kalman1_observe(&filter, NULL, 0, 4.0f, &innovation));
    EXPECT(is_near(innovation.error, 3.0) && is_near(innovation.variance, 3.0));
    ANSWERS(-log(2.0 * acos(-1.0)) - 0.5 * log(3.0) - 1.5, mbayes_kalman1_ln_evidence, &filter);

    uint8_t page[MBAYES_KALMAN1_SNAPSHOT_BYTES];
    size_t bytes = 0;
    OK(mbayes_kalman1_save(&filter, page, sizeof page, &bytes));
    OK(mbayes_kalman1_load(&loaded, sizeof loaded, page, bytes));
    OK(mbayes_kalman1_predictive(&loaded, NULL, 0, &known));
    ANSWERS(3.0, mbayes_gaussian_mean, &known);
    ANSWERS(sqrt(5.0 / 3.0), mbayes_gaussian_sd, &known);
}

// A position and a speed, by matrices and then in the extended form.
static void matrices(void) {
    const float mean[] = {0.0f, 1.0f}, sd[] = {1.0f, 1.0f}, push[] = {1.0f, 0.0f}, row[] = {1.0f, 0.0f};
    const float matrix[] = {1.0f, 2.0f, 0.0f, 1.0f}, noise[] = {0.0f, 0.0f, 0.0f, 1.0f}, next[] = {3.0f, 1.0f};
    for (int is_extended = 0; is_extended < 2; is_extended++) {
        mbayes_kalman2 filter;
        float found[4];
        OK(mbayes_kalman2_init(&filter, sizeof filter, NULL, 0, 1.0f));
        OK(mbayes_kalman2_start_at(&filter, mean, sd, 2));
        GIVES(WRONG_SIZE, mbayes_kalman2_advance_by(&filter, matrix, noise, 2, NULL, 0));
        if (is_extended) {
            OK(mbayes_kalman2_advance_extended(&filter, next, 2, matrix, noise, 4));
            OK(mbayes_kalman2_observe_extended(&filter, 3.0f, row, 2, 1.0f, 9.0f, NULL));
        } else {
            OK(mbayes_kalman2_advance_by(&filter, matrix, noise, 4, push, 2));
            OK(mbayes_kalman2_observe_from(&filter, row, 2, 1.0f, 9.0f, NULL));
        }
        // The step gives the mean (3, 1) and the covariance (5, 2; 2, 2), so the gain is (5, 2)/6.
        OK(mbayes_kalman2_mean(&filter, found, 2));
        EXPECT(is_near(found[0], 8.0) && is_near(found[1], 3.0));
        OK(mbayes_kalman2_covariance(&filter, found, 4));
        EXPECT(is_near(found[0], 5.0 / 6.0) && is_near(found[1], 1.0 / 3.0) && is_near(found[3], 4.0 / 3.0));
    }
}

// A straight line in time and in one feature, with a glitch.
static void robust(void) {
    const mbayes_part parts[] = {mbayes_part_trend(0.0f, 0.0f), mbayes_part_coefficient(1.0f, 0.0f)};
    mbayes_kalman3_robust filter;
    float mean[3];
    OK(mbayes_kalman3_robust_init(&filter, sizeof filter, parts, 2, 0.1f));
    for (int row = 1; row <= 8; row++) {
        const float feature = (float)(row % 3), reading = 10.0f + (float)row + 2.0f * (feature - 1.0f);
        OK(mbayes_kalman3_robust_advance(&filter, 1.0f));
        if (row == 7) GIVES(OUTLIER, mbayes_kalman3_robust_observe(&filter, &feature, 1, 65535.0f));
        OK(mbayes_kalman3_robust_observe(&filter, &feature, 1, reading));
    }
    OK(mbayes_kalman3_robust_mean(&filter, mean, 3));
    EXPECT(is_near(mean[0], 18.0) && is_near(mean[1], 1.0) && is_near(mean[2], 2.0));
}

int main(void) {
    level();
    matrices();
    robust();
    return failures != 0;
}
