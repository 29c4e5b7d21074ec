// Bad arguments give their status, and change nothing.

#include <string.h>

#include "expect.h"
#include "pump.h"

static const float x[3] = {1, 2, 3};
static const mbayes_regression_prior prior = {x, x, 3, 1, 1};
static uint8_t buffer[MBAYES_REGRESSION3_SNAPSHOT_BYTES];
static size_t bytes;
static float floats[9];
static int calls;

#define NEEDS_INIT(type, operation, ...)                                              \
    do {                                                                              \
        mbayes_##type zeroed;                                                         \
        memset(&zeroed, 0, sizeof zeroed);                                            \
        GIVES(UNINITIALISED, mbayes_##type##_##operation(&zeroed, __VA_ARGS__));      \
        GIVES(NULL_POINTER, mbayes_##type##_##operation(NULL, __VA_ARGS__));          \
    } while (0)

static void structs_that_were_never_initialised(void) {
    mbayes_student student;
    mbayes_change change;
    mbayes_score score;
    NEEDS_INIT(regression3, observe, x, 3, 1);
    NEEDS_INIT(regression3, map, floats, 3);
    NEEDS_INIT(regression3, predictive, x, 3, &student);
    NEEDS_INIT(regression3, save, buffer, sizeof buffer, &bytes);
    NEEDS_INIT(regression3, restore, buffer, sizeof buffer);
    NEEDS_INIT(regression16, forget, 1);
    NEEDS_INIT(normal, observe, 1);
    NEEDS_INIT(normal, predictive, &student);
    NEEDS_INIT(categorical, observe, 0);
    NEEDS_INIT(normal_detector, observe, 1, &change);
    NEEDS_INIT(mixture3x2, score, x, 3, &score);
    NEEDS_INIT(sampler1, step, standard_normal, &calls);
    NEEDS_INIT(summary3, observe, x, 3);
    NEEDS_INIT(student, mean, floats);
}

static void a_regression_that_has_learned(void) {
    mbayes_regression3 model, before;
    memset(&model, 0, sizeof model);
    OK(mbayes_regression3_init(&model, sizeof model, &prior, mbayes_remember()));
    OK(mbayes_regression3_save(&model, buffer, sizeof buffer, &bytes));
    OK(mbayes_regression3_observe(&model, x, 3, 1));
    memcpy(&before, &model, sizeof model);

    const mbayes_regression_prior too_short = {x, x, 2, 1, 1}, no_sds = {x, NULL, 3, 1, 1};
    const mbayes_regression_prior no_scale = {x, x, 3, 0, 0};
    GIVES(NULL_POINTER, mbayes_regression3_init(NULL, sizeof model, &prior, mbayes_remember()));
    GIVES(NULL_POINTER, mbayes_regression3_init(&model, sizeof model, NULL, mbayes_remember()));
    GIVES(NULL_POINTER, mbayes_regression3_init(&model, sizeof model, &no_sds, mbayes_remember()));
    GIVES(WRONG_SIZE, mbayes_regression3_init(&model, sizeof &model, &prior, mbayes_remember()));
    GIVES(WRONG_SIZE, mbayes_regression3_init(&model, sizeof model, &too_short, mbayes_remember()));
    GIVES(OUT_OF_RANGE, mbayes_regression3_init(&model, sizeof model, &no_scale, mbayes_window(9)));
    GIVES(OUT_OF_RANGE, mbayes_regression3_init(&model, sizeof model, &prior, mbayes_window(0)));
    GIVES(OUT_OF_RANGE, mbayes_regression3_init(&model, sizeof model, &prior, mbayes_factor(NAN)));

    GIVES(NULL_POINTER, mbayes_regression3_observe(&model, NULL, 3, 1));
    GIVES(NULL_POINTER, mbayes_regression3_observe_surprise(&model, x, 3, 1, NULL));
    GIVES(NULL_POINTER, mbayes_regression3_observe_gated(&model, x, 3, 1, NULL));
    GIVES(NULL_POINTER, mbayes_regression3_map(&model, NULL, 3));
    GIVES(NULL_POINTER, mbayes_regression3_predictive(&model, x, 3, NULL));
    GIVES(NULL_POINTER, mbayes_regression3_merge(&model, NULL));
    GIVES(WRONG_SIZE, mbayes_regression3_observe(&model, x, sizeof x, 1));
    GIVES(WRONG_SIZE, mbayes_regression3_map(&model, floats, 2));
    GIVES(WRONG_SIZE, mbayes_regression3_covariance(&model, floats, 3));
    GIVES(UNINITIALISED, mbayes_regression2_observe((mbayes_regression2 *)&model, x, 2, 1));
    GIVES(NOT_FINITE, mbayes_regression3_observe(&model, x, 3, NAN));
    GIVES(OVERFLOW, mbayes_regression3_observe(&model, x, 3, 1e30f));
    GIVES(OUT_OF_RANGE, mbayes_regression3_merge(&model, &model));

    GIVES(NULL_POINTER, mbayes_regression3_restore(&model, NULL, bytes));
    GIVES(WRONG_SIZE, mbayes_regression3_restore(&model, buffer, (size_t)-1));
    GIVES(WRONG_SIZE, mbayes_regression3_load(&model, sizeof model - 4, buffer, bytes));
    GIVES(WRONG_MODEL, mbayes_regression3_restore(&model, pump_snapshot, sizeof pump_snapshot));
    for (size_t cut = 0; cut < bytes; cut++) {
        GIVES(TRUNCATED, mbayes_regression3_restore(&model, buffer, cut));
    }
    buffer[bytes / 2] ^= 1;
    GIVES(CORRUPTED, mbayes_regression3_load(&model, sizeof model, buffer, bytes));
    memset(buffer, 0xff, sizeof buffer);
    GIVES(ERASED, mbayes_regression3_restore(&model, buffer, sizeof buffer));

    uint8_t too_small[40];
    GIVES(BUFFER_TOO_SMALL, mbayes_regression3_save(&model, too_small, sizeof too_small, &bytes));
    GIVES(NULL_POINTER, mbayes_regression3_save(&model, NULL, sizeof buffer, &bytes));
    GIVES(NULL_POINTER, mbayes_regression3_save(&model, buffer, sizeof buffer, NULL));
    EXPECT(memcmp(&model, &before, sizeof model) == 0);
}

static void answers_that_do_not_exist(void) {
    MODEL(normal, level, .mean = 0);
    mbayes_student next;
    GIVES(NOT_KNOWN_YET, mbayes_normal_predictive(&level, &next));
    GIVES(IMPROPER_PRIOR, mbayes_normal_ln_evidence(&level, floats));
    OK(mbayes_normal_observe(&level, 1));
    OK(mbayes_normal_observe(&level, 2));
    GIVES(NULL_POINTER, mbayes_normal_posterior(&level, NULL));
    OK(mbayes_normal_predictive(&level, &next));
    GIVES(NOT_KNOWN_YET, mbayes_student_sd(&next, floats));
    GIVES(NOT_FINITE, mbayes_student_cdf(&next, NAN, floats));
    GIVES(OUT_OF_RANGE, mbayes_student_interval(&next, 95, floats, floats + 1));
    GIVES(NULL_POINTER, mbayes_student_interval(&next, 0.95f, floats, NULL));
    EXPECT(floats[0] == 0);
}

static void a_detector_and_a_mixture(void) {
    static mbayes_normal_detector detector;
    const mbayes_normal_prior level = mbayes_level_prior(0, 1);
    const mbayes_detector_settings defaults = mbayes_detector_defaults(), zeroed = {0};
    uint64_t run;
    GIVES(OUT_OF_RANGE, mbayes_normal_detector_init(&detector, sizeof detector, &level, &zeroed));
    GIVES(NULL_POINTER, mbayes_normal_detector_init(&detector, sizeof detector, &level, NULL));
    OK(mbayes_normal_detector_init(&detector, sizeof detector, &level, &defaults));
    GIVES(NULL_POINTER, mbayes_normal_detector_observe(&detector, 1, NULL));
    GIVES(NOT_KNOWN_YET, mbayes_normal_detector_run_length(&detector, &run));

    mbayes_mixture2x2 pump;
    mbayes_mixture2x3 other;
    mbayes_score score;
    GIVES(WRONG_MODEL,
          mbayes_mixture2x3_load(&other, sizeof other, pump_snapshot, sizeof pump_snapshot));
    OK(mbayes_mixture2x2_load(&pump, sizeof pump, pump_snapshot, sizeof pump_snapshot));
    GIVES(WRONG_SIZE, mbayes_mixture2x2_score(&pump, x, 3, &score));
    GIVES(NULL_POINTER, mbayes_mixture2x2_score(&pump, x, 2, NULL));
}

static void a_sampler(void) {
    mbayes_sampler1 sampler;
    static mbayes_summary1 zeroed;
    const float nan = NAN;
    GIVES(NULL_POINTER, mbayes_sampler1_init(&sampler, sizeof sampler, NULL, NULL, x, 1, 1, 1));
    GIVES(WRONG_SIZE,
          mbayes_sampler1_init(&sampler, sizeof sampler, standard_normal, &calls, x, 3, 1, 1));
    GIVES(NOT_FINITE,
          mbayes_sampler1_init(&sampler, sizeof sampler, standard_normal, &calls, &nan, 1, 1, 1));
    OK(mbayes_sampler1_init(&sampler, sizeof sampler, standard_normal, &calls, x, 1, 1, 1));
    GIVES(NULL_POINTER, mbayes_sampler1_step(&sampler, NULL, &calls));
    GIVES(UNINITIALISED, mbayes_sampler1_run(&sampler, standard_normal, &calls, &zeroed, 400, 10));
}

int main(void) {
    structs_that_were_never_initialised();
    a_regression_that_has_learned();
    answers_that_do_not_exist();
    a_detector_and_a_mixture();
    a_sampler();
    EXPECT(strcmp(mbayes_status_text(-1), mbayes_status_text(MBAYES_OK)) != 0);
    return failures != 0;
}
