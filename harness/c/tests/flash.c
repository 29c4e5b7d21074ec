// A program with and without one regression. They differ by the flash that it costs.

#include "microbayes.h"

static volatile float sensor, actuator;

int main(void) {
    const float features[4] = {1.0f, sensor, sensor, sensor};
#ifdef WITH_REGRESSION
    static const float mean[4] = {0, 0, 0, 0}, sd[4] = {10, 10, 10, 10};
    static const mbayes_regression_prior prior = {mean, sd, 4, 0.1f, 1.0f};
    static mbayes_regression4 model;
    float coefficients[4];
    if (mbayes_regression4_init(&model, sizeof model, &prior, mbayes_remember()) ||
        mbayes_regression4_observe(&model, features, 4, sensor) ||
        mbayes_regression4_map(&model, coefficients, 4)) {
        return 1;
    }
    actuator = coefficients[1];
#else
    actuator = features[1];
#endif
    return 0;
}
