#include <stdio.h>

#include "microbayes.h"

static mbayes_regression2_robust sensor; // degrees = offset x 1 + gain x counts

int main(void) {
    // The prior: the offset is 0 give or take 100, the gain 0 give or take 1, the noise about 0.2.
    static const float mean[2] = {0.0f, 0.0f}, sd[2] = {100.0f, 1.0f};
    const mbayes_regression_prior prior = {
        .mean = mean, .sd = sd, .length = 2, .noise_sd = 0.2f, .noise_readings = 1.0f};
    if (mbayes_regression2_robust_init(&sensor, sizeof sensor, &prior, mbayes_window(500))) return 1;

    // These stand in for an ADC, and for a reference thermometer that has one glitch.
    for (int i = 0; i < 200; i++) {
        float counts = (float)(1200 + i * 37 % 600), noise = 0.01f * (float)(i * i * i % 61 - 30);
        float degrees = i == 150 ? 999.0f : -40.0f + 0.05f * counts + noise;
        const float features[2] = {1.0f, counts};
        mbayes_status status = mbayes_regression2_robust_observe(&sensor, features, 2, degrees);
        if (status) printf("reading %d: %s\n", i, mbayes_status_text(status));
    }

    const float now[2] = {1.0f, 1500.0f};
    mbayes_student degrees;
    float lowest, highest;
    if (mbayes_regression2_robust_predictive(&sensor, now, 2, &degrees)) return 1;
    if (mbayes_student_interval(&degrees, 0.95f, &lowest, &highest)) return 1;
    printf("1500 counts: from %.1f to %.1f degrees\n", (double)lowest, (double)highest);
    return 0;
}
