// Checks that say where they failed. A test's main ends with `return failures != 0`.

#include <math.h>
#include <stdio.h>

#include "microbayes.h"

static int failures;

static inline void expect(bool holds, const char *what, const char *found, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: %s: %s\n", line, what, found);
    failures++;
}

static inline void expect_status(mbayes_status found, int wanted, const char *call, int line) {
    expect(found == wanted, call, mbayes_status_text(found), line);
}

// A few dozen roundings of a float.
static inline bool is_near(float found, double wanted) {
    return fabs((double)found - wanted) <= 1e-5 * fabs(wanted);
}

#define EXPECT(condition) expect(condition, #condition, "false", __LINE__)
#define GIVES(wanted, call) expect_status(call, MBAYES_##wanted, #call, __LINE__)
#define OK(call) GIVES(OK, call)

// Calls `function` with a float's address as its last argument.
#define ANSWERS(wanted, function, ...)       \
    do {                                     \
        float answer = NAN;                  \
        OK(function(__VA_ARGS__, &answer));  \
        EXPECT(is_near(answer, wanted));     \
    } while (0)

// Declares a model that remembers, with a prior of these fields.
#define MODEL(family, name, ...)                                       \
    mbayes_##family name;                                              \
    const mbayes_##family##_prior name##_prior = {__VA_ARGS__};        \
    OK(mbayes_##family##_init(&name, sizeof name, &name##_prior, mbayes_remember()))

static inline float standard_normal(const float *parameters, void *calls) {
    ++*(int *)calls;
    return -0.5f * parameters[0] * parameters[0];
}
