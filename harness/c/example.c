// A pump's firmware: it calibrates a sensor, watches for changes and faults, and saves its state.
// Each result is printed with its bits, which are the same on every chip as in Rust on the host.

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "microbayes.h"

// Written by `microbayes export SNAPSHOT --to c --name NAME`, from fits to a log.
#include "factory.h"
#include "pump.h"

#define TRY(call)                                  \
    do {                                           \
        mbayes_status status_ = (call);            \
        if (status_ != MBAYES_OK) return status_;  \
    } while (0)

static void show(const char *label, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    printf("%-24s %12g  %08" PRIx32 "\n", label, (double)value, bits);
}

// Stands in for the sensors: uniform from -1 to 1.
static float noise(void) {
    static uint32_t state = 1;
    state = state * 1664525u + 1013904223u;
    return (float)(state >> 8) / 8388608.0f - 1.0f;
}

static mbayes_regression3_robust calibration;
static uint8_t flash_page[MBAYES_REGRESSION3_ROBUST_SNAPSHOT_BYTES];

static mbayes_status boot(void) {
    // Pressure = offset + gain x counts + drift x temperature, with a noise of about 0.5.
    static const float mean[3] = {0.0f, 0.05f, 0.0f}, sd[3] = {100.0f, 0.1f, 1.0f};
    const mbayes_regression_prior prior = {
        .mean = mean, .sd = sd, .length = 3, .noise_sd = 0.5f, .noise_readings = 1.0f};
    const mbayes_forgetting window = mbayes_window(500);
    TRY(mbayes_regression3_robust_init(&calibration, sizeof calibration, &prior, window));
    mbayes_status status =
        mbayes_regression3_robust_restore(&calibration, flash_page, sizeof flash_page);
    return status == MBAYES_ERASED ? MBAYES_OK : status;
}

static mbayes_status calibrate(void) {
    for (int power_cycle = 0; power_cycle < 2; power_cycle++) {
        TRY(boot());
        for (int i = 0; i < 150; i++) {
            float counts = 2048.0f + 1500.0f * noise();
            float celsius = 25.0f + 10.0f * noise();
            float reference = -12.0f + 0.049f * counts + 0.2f * celsius + 0.5f * noise();
            const float features[3] = {1.0f, counts, celsius};
            // The reference gives an error code soon after each power-on.
            if (i == 8) reference = 65535.0f;
            mbayes_status status =
                mbayes_regression3_robust_observe(&calibration, features, 3, reference);
            if (status != MBAYES_OUTLIER) TRY(status);
        }
        size_t bytes;
        TRY(mbayes_regression3_robust_save(&calibration, flash_page, sizeof flash_page, &bytes));
    }

    const float now[3] = {1.0f, 3000.0f, 30.0f};
    float coefficients[3], lower, upper;
    mbayes_student pressure;
    TRY(mbayes_regression3_robust_map(&calibration, coefficients, 3));
    TRY(mbayes_regression3_robust_predictive(&calibration, now, 3, &pressure));
    TRY(mbayes_student_interval(&pressure, 0.95f, &lower, &upper));
    show("offset", coefficients[0]);
    show("gain", coefficients[1]);
    show("drift", coefficients[2]);
    show("pressure, at least", lower);
    show("pressure, at most", upper);

    uint64_t refused;
    TRY(mbayes_regression3_robust_refused(&calibration, &refused));
    show("glitches", (float)refused);
    return MBAYES_OK;
}

// A regression that was fitted at the factory goes on learning here.
static mbayes_status carry_on_from_the_factory(void) {
    mbayes_regression2 wear;
    const float features[FACTORY_SIZE] = {1.0f, 3.0f};
    mbayes_surprise surprise;
    TRY(mbayes_regression2_load(&wear, sizeof wear, factory_snapshot, sizeof factory_snapshot));
    TRY(mbayes_regression2_observe_surprise(&wear, features, FACTORY_SIZE, 0.5f, &surprise));
    show("surprise, in sds", surprise.error / surprise.scale);
    return MBAYES_OK;
}

static mbayes_status count_faults(void) {
    const mbayes_bernoulli_prior uniform = {.successes = 1.0f, .failures = 1.0f};
    mbayes_bernoulli stalls;
    TRY(mbayes_bernoulli_init(&stalls, sizeof stalls, &uniform, mbayes_remember()));
    for (int start = 0; start < 200; start++) {
        TRY(mbayes_bernoulli_observe(&stalls, noise() > 0.9f));
    }

    mbayes_beta rate;
    float at_most;
    TRY(mbayes_bernoulli_posterior(&stalls, &rate));
    TRY(mbayes_beta_quantile(&rate, 0.99f, &at_most));
    show("stall rate, at most", at_most);
    return MBAYES_OK;
}

static mbayes_status watch_the_flow(void) {
    static mbayes_normal_detector flow;
    const mbayes_normal_prior prior = mbayes_level_prior(20.0f, 0.1f);
    const mbayes_detector_settings settings = mbayes_detector_defaults();
    TRY(mbayes_normal_detector_init(&flow, sizeof flow, &prior, &settings));
    for (int i = 0; i < 200; i++) {
        mbayes_change change;
        float litres = (i < 120 ? 20.0f : 19.4f) + 0.2f * noise();
        TRY(mbayes_normal_detector_observe(&flow, litres, &change));
        if (change.found) show("flow changed at", (float)change.start);
    }

    mbayes_level_and_noise segment;
    float level;
    TRY(mbayes_normal_detector_posterior(&flow, &segment));
    TRY(mbayes_student_mean(&segment.level, &level));
    show("flow since then", level);
    return MBAYES_OK;
}

static mbayes_status score_the_state(void) {
    // Current in amps and vibration in g: running, and then shaking with no current.
    static const float readings[2][PUMP_SIZE] = {{3.1f, 0.35f}, {0.4f, 0.35f}};
    mbayes_mixture2x2 states;
    TRY(mbayes_mixture2x2_load(&states, sizeof states, pump_snapshot, sizeof pump_snapshot));
    for (int i = 0; i < 2; i++) {
        mbayes_score score;
        TRY(mbayes_mixture2x2_score(&states, readings[i], PUMP_SIZE, &score));
        show(score.anomalous ? "anomaly, ln density" : "normal, ln density", score.ln_density);
        show("its state's probability", score.responsibilities[score.component]);
    }
    return MBAYES_OK;
}

// A pump that coasts down has speed = start / (1 + drag x seconds). Here it is read each second.
static float ln_posterior(const float *parameters, void *context) {
    const float start = parameters[0], drag = parameters[1], *speeds = context;
    if (drag < 0.0f) return -INFINITY;
    float squares = 0.0f;
    for (int second = 0; second < 5; second++) {
        float error = (speeds[second] - start / (1.0f + drag * (float)second)) / 0.5f;
        squares += error * error;
    }
    return -0.5f * squares;
}

static mbayes_status infer_the_drag(void) {
    static mbayes_sampler2 sampler;
    static mbayes_summary2 summary;
    float speeds[5] = {49.8f, 35.9f, 27.5f, 23.1f, 19.0f};
    const float start[2] = {40.0f, 1.0f};
    mbayes_estimate estimates[2];
    TRY(mbayes_sampler2_init(&sampler, sizeof sampler, ln_posterior, speeds, start, 2, 7, 1));
    TRY(mbayes_summary2_init(&summary, sizeof summary));
    TRY(mbayes_sampler2_run(&sampler, ln_posterior, speeds, &summary, 400.0f, 20000));
    TRY(mbayes_summary2_estimates(&summary, estimates, 2));
    show("drag", estimates[1].mean);
    show("its sd", estimates[1].sd);
    show("its Monte Carlo error", estimates[1].mcse);
    return MBAYES_OK;
}

static mbayes_status run(void) {
    TRY(mbayes_self_test());
    TRY(calibrate());
    TRY(carry_on_from_the_factory());
    TRY(count_faults());
    TRY(watch_the_flow());
    TRY(score_the_state());
    return infer_the_drag();
}

int main(void) {
    mbayes_status status = run();
    if (status != MBAYES_OK) fprintf(stderr, "error: %s\n", mbayes_status_text(status));
    return status != MBAYES_OK;
}
