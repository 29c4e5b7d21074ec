// Learns how one analog input follows another, and prints what it expects with 95% probability.

#include <microbayes.h>

static mbayes_regression2_robust model; // A1 = offset + gain x A0

static bool is_ok(mbayes_status status) {
  if (status != MBAYES_OK) Serial.println(mbayes_status_text(status));
  return status == MBAYES_OK;
}

void setup() {
  Serial.begin(115200);
  // A guess at the offset and the gain, how far off each may be, and a noise of about 2 counts.
  static const float mean[2] = {0.0f, 0.0f}, sd[2] = {1000.0f, 10.0f};
  const mbayes_regression_prior prior = {mean, sd, 2, 2.0f, 1.0f};
  is_ok(mbayes_regression2_robust_init(&model, sizeof model, &prior, mbayes_window(500)));
}

void loop() {
  const float features[2] = {1.0f, (float)analogRead(A0)};
  mbayes_student expected;
  float lowest, highest;
  if (is_ok(mbayes_regression2_robust_observe(&model, features, 2, (float)analogRead(A1))) &&
      is_ok(mbayes_regression2_robust_predictive(&model, features, 2, &expected)) &&
      is_ok(mbayes_student_interval(&expected, 0.95f, &lowest, &highest))) {
    Serial.print(lowest);
    Serial.print(" to ");
    Serial.println(highest);
  }
  delay(100);
}
