// Each kind of call against a closed form, to show that arguments and fields reach their places.

#include <string.h>

#include "expect.h"

static const double PI = 3.141592653589793;
static uint8_t buffer[MBAYES_SAMPLER1_SNAPSHOT_BYTES + MBAYES_POISSON_DETECTOR_SNAPSHOT_BYTES];
static size_t bytes;

// y = 1 + 2x at x = -1 and 1, with unit noise and priors of 0 +- 1 and 1 +- 0.5.
static void regression(void) {
    const float mean[2] = {0, 1}, sd[2] = {1, 0.5f}, left[2] = {1, -1}, right[2] = {1, 1};
    const mbayes_regression_prior prior = {mean, sd, 2, 1, INFINITY};
    mbayes_regression2 model, other;
    mbayes_surprise surprise;
    OK(mbayes_regression2_init(&model, sizeof model, &prior, mbayes_remember()));
    other = model;
    OK(mbayes_regression2_observe_surprise(&model, right, 2, 3, &surprise));
    EXPECT(is_near(surprise.error, 2) && is_near(surprise.scale, 1.5) && isinf(surprise.dof));
    ANSWERS(-0.5 * log(2 * PI * 2.25) - 2 / 2.25, mbayes_regression2_ln_evidence, &model);
    OK(mbayes_regression2_observe_weighted(&other, left, 2, -1, 0.25f));
    OK(mbayes_regression2_observe_weighted(&other, left, 2, -1, 0.75f));
    OK(mbayes_regression2_merge(&model, &other));

    float map[2], spread[2], covariance[4];
    mbayes_student slope, next;
    OK(mbayes_regression2_map(&model, map, 2));
    EXPECT(is_near(map[0], 2.0 / 3) && is_near(map[1], 8.0 / 6));
    OK(mbayes_regression2_covariance(&model, covariance, 4));
    EXPECT(is_near(covariance[0], 1.0 / 3) && is_near(covariance[3], 1.0 / 6));
    OK(mbayes_regression2_sd(&model, spread, 2));
    EXPECT(is_near(spread[0], sqrt(1.0 / 3)) && is_near(spread[1], sqrt(1.0 / 6)));
    OK(mbayes_regression2_posterior(&model, 1, &slope));
    ANSWERS(sqrt(1.0 / 6), mbayes_student_sd, &slope);
    OK(mbayes_regression2_predictive(&model, right, 2, &next));
    ANSWERS(sqrt(1.5), mbayes_student_sd, &next);
    ANSWERS(-0.5 * log(2 * PI * 1.5) - 3, mbayes_regression2_ln_predictive, &model, right, 2, 5);
    ANSWERS(1, mbayes_regression2_noise_sd, &model);

    uint64_t count;
    mbayes_gate gate = {.sds = 4};
    GIVES(OUTLIER, mbayes_regression2_observe_gated(&model, right, 2, 100, &gate));
    EXPECT(gate.refused == 1);
    OK(mbayes_regression2_observe_gated(&model, right, 2, 3, &gate));
    OK(mbayes_regression2_count(&model, &count));
    EXPECT(gate.refused == 1 && count == 4);
    OK(mbayes_regression2_reset(&model));
    OK(mbayes_regression2_map(&model, map, 2));
    EXPECT(map[0] == 0 && map[1] == 1);
}

// Readings of 1, 3 and 8 under the reference prior: a mean of 4, and a variance of 13.
static void least_squares(void) {
    const float zero = 0, one = 1, flat = INFINITY, readings[3] = {1, 3, 8};
    const mbayes_regression_prior prior = {&zero, &flat, 1, 0, 0};
    mbayes_regression1 model;
    mbayes_surprise surprise;
    OK(mbayes_regression1_init(&model, sizeof model, &prior, mbayes_remember()));
    for (int i = 0; i < 3; i++) {
        OK(mbayes_regression1_observe_surprise(&model, &one, 1, readings[i], &surprise));
        EXPECT(surprise.dof == (i < 2 ? 0 : 1));
    }
    ANSWERS(sqrt(13), mbayes_regression1_noise_sd, &model);
}

static void levels(void) {
    MODEL(normal, both, .mean = 10, .mean_readings = 1, .sd = 2, .sd_readings = 4);
    mbayes_level_and_noise posterior;
    OK(mbayes_normal_observe(&both, 14));
    OK(mbayes_normal_posterior(&both, &posterior));
    ANSWERS(12, mbayes_student_mean, &posterior.level);
    ANSWERS((4 * 4 + 16 / 2) / (5.0 - 2), mbayes_inverse_gamma_mean, &posterior.variance);

    MODEL(normal_mean, level, .mean = 10, .noise_sd = 2, .readings = 3);
    mbayes_gaussian next;
    OK(mbayes_normal_mean_observe_weighted(&level, 18, 5));
    OK(mbayes_normal_mean_predictive(&level, &next));
    ANSWERS(15, mbayes_gaussian_mean, &next);
    ANSWERS(sqrt(4.5), mbayes_gaussian_sd, &next);
    ANSWERS(-0.5 * log(2 * PI * 4.5) - 1, mbayes_normal_mean_ln_predictive, &level, 18);

    MODEL(normal_variance, spread, .mean = 10, .sd = 2, .readings = 4);
    mbayes_inverse_gamma variance;
    OK(mbayes_normal_variance_observe(&spread, 13));
    OK(mbayes_normal_variance_posterior(&spread, &variance));
    ANSWERS((4 * 4 + 9) / (5.0 - 2), mbayes_inverse_gamma_mean, &variance);
}

static void probabilities(void) {
    MODEL(bernoulli, coin, .successes = 1, .failures = 2);
    mbayes_chance next;
    OK(mbayes_bernoulli_observe_trials(&coin, 2, 7));
    OK(mbayes_bernoulli_predictive(&coin, &next));
    EXPECT(is_near(next.success, 0.3) && is_near(next.failure, 0.7));

    // Two steps that each keep half leave a quarter of the 8 successes.
    const mbayes_forgetting halving[2] = {mbayes_factor(0.5f), mbayes_window(2)};
    for (int i = 0; i < 2; i++) {
        OK(mbayes_bernoulli_init(&coin, sizeof coin, &coin_prior, halving[i]));
        OK(mbayes_bernoulli_observe_trials(&coin, 8, 8));
        OK(mbayes_bernoulli_forget(&coin, 2));
        OK(mbayes_bernoulli_predictive(&coin, &next));
        EXPECT(is_near(next.success, 0.6));
    }

    const float counts[3] = {1, 2, 4};
    mbayes_categorical die, copy;
    mbayes_beta face;
    OK(mbayes_categorical_init(&die, sizeof die, counts, 3, mbayes_remember()));
    OK(mbayes_categorical_observe(&die, 1));
    OK(mbayes_categorical_save(&die, buffer, sizeof buffer, &bytes));
    OK(mbayes_categorical_load(&copy, sizeof copy, buffer, bytes));
    OK(mbayes_categorical_posterior(&copy, 1, &face));
    ANSWERS(3.0 / 8, mbayes_beta_mean, &face);
    GIVES(OUT_OF_RANGE, mbayes_categorical_observe(&copy, 3));
}

static void rates(void) {
    // A gamma of shape 1 and rate 4 is an exponential, and its counts are geometric.
    MODEL(poisson, events, .events = 1, .exposure = 1.5f);
    mbayes_gamma rate;
    mbayes_negative_binomial count;
    uint32_t fewest, most;
    float lower, upper;
    OK(mbayes_poisson_observe_events(&events, 0, 2.5f));
    OK(mbayes_poisson_posterior(&events, &rate));
    ANSWERS(1 - exp(-2), mbayes_gamma_cdf, &rate, 0.5f);
    ANSWERS(exp(-2), mbayes_gamma_survival, &rate, 0.5f);
    ANSWERS(log(4) - 2, mbayes_gamma_ln_density, &rate, 0.5f);
    ANSWERS(log(2) / 4, mbayes_gamma_quantile, &rate, 0.5f);
    OK(mbayes_gamma_interval(&rate, 0.5f, &lower, &upper));
    EXPECT(is_near(lower, log(4.0 / 3) / 4) && is_near(upper, log(4) / 4));
    OK(mbayes_poisson_predictive(&events, &count));
    OK(mbayes_negative_binomial_interval(&count, 0.95f, &fewest, &most));
    EXPECT(fewest == 0 && most == 2);

    MODEL(exponential, parts, .failures = 2, .time = 100);
    mbayes_lomax life;
    OK(mbayes_exponential_observe(&parts, 30));
    OK(mbayes_exponential_observe_censored(&parts, 70));
    OK(mbayes_exponential_predictive(&parts, &life));
    ANSWERS(200 / (3.0 - 1), mbayes_lomax_mean, &life);
}

// A level climbs by 0.01 a reading, with a glitch at reading 100 and a step at 300.
static void signal_detector(void) {
    static mbayes_signal_detector detector;
    const mbayes_detector_settings settings = mbayes_detector_defaults();
    const float noise[3] = {0.1f, -0.1f, 0};
    mbayes_change change;
    mbayes_trend trend;
    OK(mbayes_signal_detector_init(&detector, sizeof detector, &settings));
    for (int i = 0; i < 400; i++) {
        const float reading = 0.01f * (float)i + (i < 300 ? 20.0f : 22.0f) + noise[i % 3];
        OK(mbayes_signal_detector_observe(&detector, i == 100 ? 900.0f : reading, &change));
        EXPECT(change.found == (i == 304) && change.start == (i == 304 ? 300u : 0u));
    }
    OK(mbayes_signal_detector_trend(&detector, &trend));
    EXPECT(fabsf(trend.level - 26) < 0.1f && fabsf(trend.slope - 0.01f) < 0.005f);
}

// From even odds, a reading that is three times as likely in state 0; then a step of the chain.
static void markov(void) {
    const float transitions[4] = {0.9f, 0.1f, 0.2f, 0.8f}, dwell_times[2] = {1, 3};
    const float ln_likelihoods[2] = {1.0986123f, 0};
    float probabilities[2], ln_density;
    size_t state;
    mbayes_markov2 filter;
    OK(mbayes_markov2_init(&filter, sizeof filter, transitions, 4));
    OK(mbayes_markov2_observe(&filter, 1, ln_likelihoods, 2, &ln_density));
    ANSWERS(log(2), mbayes_markov2_ln_evidence, &filter);
    OK(mbayes_markov2_advance(&filter, 1));
    OK(mbayes_markov2_probabilities(&filter, probabilities, 2));
    EXPECT(is_near(ln_density, log(2)) && is_near(probabilities[0], 0.75 * 0.9 + 0.25 * 0.2));
    OK(mbayes_markov2_init_dwell(&filter, sizeof filter, dwell_times, 2));
    OK(mbayes_markov2_advance(&filter, 100));
    OK(mbayes_markov2_probabilities(&filter, probabilities, 2));
    OK(mbayes_markov2_likeliest(&filter, &state));
    EXPECT(state == 1 && is_near(probabilities[1], 0.75));
}

// A rate steps from 2 to 40 at reading 30, and the detector is rebuilt from a snapshot at each.
static void change_points(void) {
    static mbayes_poisson_detector detector;
    const mbayes_poisson_prior prior = {.events = 1, .exposure = 0.05f};
    mbayes_detector_settings settings = mbayes_detector_defaults();
    settings.delay = 7;
    OK(mbayes_poisson_detector_init(&detector, sizeof detector, &prior, &settings));
    for (int i = 0; i < 40; i++) {
        mbayes_change change;
        OK(mbayes_poisson_detector_observe(&detector, i < 30 ? 2 : 40, &change));
        EXPECT(change.found ? change.start == 30 && change.delay == 7 : i != 36);
        OK(mbayes_poisson_detector_save(&detector, buffer, sizeof buffer, &bytes));
        memset(&detector, 0, sizeof detector);
        OK(mbayes_poisson_detector_load(&detector, sizeof detector, buffer, bytes));
    }
    uint64_t run;
    OK(mbayes_poisson_detector_run_length(&detector, &run));
    EXPECT(run == 10);
    ANSWERS(1, mbayes_poisson_detector_change_probability, &detector, 10);
}

static float two_modes(const float *x, void *context) {
    const float offset = fabsf(*x) - 20;
    (void)context;
    return -0.5f * offset * offset;
}

static void another_mode(void) {
    static mbayes_sampler1 sampler;
    static mbayes_summary1 summary;
    const float start = 21;
    float mode = 0;
    bool found = false;
    OK(mbayes_sampler1_init(&sampler, sizeof sampler, two_modes, NULL, &start, 1, 1, 1));
    OK(mbayes_summary1_init(&summary, sizeof summary));
    GIVES(ANOTHER_MODE, mbayes_sampler1_run(&sampler, two_modes, NULL, &summary, 400, 50000));
    OK(mbayes_sampler1_other_mode(&sampler, &found, &mode, 1));
    EXPECT(found && fabsf(mode + 20) < 0.5f);
}

static void sampling(void) {
    static mbayes_sampler1 sampler, copy;
    static mbayes_summary1 summary;
    const float start = 3;
    float draw, copys_draw;
    int calls = 0;
    OK(mbayes_sampler1_init(&sampler, sizeof sampler, standard_normal, &calls, &start, 1, 1, 1));
    EXPECT(calls == 1);
    GIVES(WARMING_UP, mbayes_sampler1_draw(&sampler, &draw, 1));
    OK(mbayes_summary1_init(&summary, sizeof summary));
    GIVES(BUDGET_SPENT, mbayes_sampler1_run(&sampler, standard_normal, &calls, &summary, 400, 10));
    OK(mbayes_sampler1_run(&sampler, standard_normal, &calls, &summary, 400, 20000));

    // Four standard errors, of the mean and of the sd.
    mbayes_estimate estimate;
    mbayes_health health;
    OK(mbayes_summary1_estimates(&summary, &estimate, 1));
    EXPECT(estimate.diagnosed && estimate.ess >= 400 && estimate.rhat < 1.02f);
    EXPECT(fabsf(estimate.mean) < 4 * estimate.mcse && fabsf(estimate.sd - 1) < 4 / sqrtf(800));
    OK(mbayes_sampler1_health(&sampler, &health));
    EXPECT(health.accepted > health.rejected && health.rejected > 0 && health.invalid == 0);

    OK(mbayes_sampler1_save(&sampler, buffer, sizeof buffer, &bytes));
    OK(mbayes_sampler1_load(&copy, sizeof copy, buffer, bytes));
    OK(mbayes_summary1_init(&summary, sizeof summary));
    for (int i = 0; i < 3; i++) {
        OK(mbayes_sampler1_step(&sampler, standard_normal, &calls));
        OK(mbayes_sampler1_step(&copy, standard_normal, &calls));
        OK(mbayes_sampler1_draw(&sampler, &draw, 1));
        OK(mbayes_sampler1_draw(&copy, &copys_draw, 1));
        OK(mbayes_summary1_observe(&summary, &draw, 1));
        EXPECT(draw == copys_draw);
    }
    OK(mbayes_summary1_estimates(&summary, &estimate, 1));
    EXPECT(!estimate.diagnosed);

    OK(mbayes_sampler1_new_data(&sampler, standard_normal, &calls, false));
    OK(mbayes_sampler1_new_data(&copy, standard_normal, &calls, true));
    OK(mbayes_sampler1_step(&sampler, standard_normal, &calls));
    OK(mbayes_sampler1_step(&copy, standard_normal, &calls));
    OK(mbayes_sampler1_draw(&sampler, &draw, 1));
    GIVES(WARMING_UP, mbayes_sampler1_draw(&copy, &draw, 1));
}

// A feature that only ever shows its own noise must not dilute its gain.
static void resting_feature(void) {
    const float mean[2] = {-40, 0.05f}, sd[2] = {10, 0.01f}, noise[2] = {0, 8};
    const mbayes_regression_prior prior = {mean, sd, 2, 0.2f, 1};
    mbayes_regression2 model;
    float map[2];
    GIVES(OUT_OF_RANGE, mbayes_regression2_init_feature_noise(&model, sizeof model, &prior,
                                                              mbayes_remember(), noise, 2));
    OK(mbayes_regression2_init_feature_noise(&model, sizeof model, &prior, mbayes_window(100),
                                             noise, 2));
    for (int step = 0; step < 500; step++) {
        const float features[2] = {1, step % 2 ? 1492.0f : 1508.0f};
        OK(mbayes_regression2_observe(&model, features, 2, 35));
    }
    OK(mbayes_regression2_map(&model, map, 2));
    EXPECT(fabsf(map[1] - 0.05f) < 0.001f);
}

// A discharge from 5 V that keeps 0.6 of its charge at each step, read 0.01 V high and low in turn.
static float discharge(const float *parameters, size_t index, float *carry, float *slopes,
                       void *context) {
    static const float volts[6] = {5.01f, 2.99f, 1.81f, 1.07f, 0.658f, 0.3788f};
    (void)context;
    carry[0] = index == 0 ? 1 : carry[0] * parameters[1];
    if (slopes) {
        slopes[0] = -carry[0];
        slopes[1] = -parameters[0] * (float)index * carry[0] / parameters[1];
    }
    return volts[index] - parameters[0] * carry[0];
}

static void curve(void) {
    for (int has_slopes = 0; has_slopes < 2; has_slopes++) {
        const mbayes_curve readings = {discharge, NULL, 6, has_slopes};
        const float start[2] = {1, 0.9f};
        mbayes_least_squares2 search;
        mbayes_fit_noise noise;
        float map[2], sd[2];
        OK(mbayes_least_squares2_init(&search, sizeof search, start, 2, NULL, false));
        GIVES(BUDGET_SPENT, mbayes_least_squares2_run(&search, &readings, 1));
        GIVES(OUT_OF_RANGE, mbayes_least_squares2_map(&search, map, 2));
        OK(mbayes_least_squares2_run(&search, &readings, 50));
        OK(mbayes_least_squares2_map(&search, map, 2));
        OK(mbayes_least_squares2_sd(&search, sd, 2));
        OK(mbayes_least_squares2_noise(&search, &noise));
        EXPECT(fabsf(map[0] - 5) < sd[0] && fabsf(map[1] - 0.6f) < sd[1] && sd[1] < 0.002f);
        EXPECT(noise.dof == 4 && noise.sd > 0.01f && noise.sd < 0.0123f);
    }
}

int main(void) {
    signal_detector();
    markov();
    regression();
    resting_feature();
    least_squares();
    levels();
    probabilities();
    rates();
    change_points();
    sampling();
    another_mode();
    curve();
    return failures != 0;
}
