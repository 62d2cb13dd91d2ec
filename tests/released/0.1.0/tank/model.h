/* Made by nnembed export (eed3686838d930d1), which will not overwrite your changes. */
/* A neural network in integers. It is C99, compiles as C++ too, and needs no library and no heap.
 * It keeps no state, so any thread or interrupt may call it. */
#ifndef MODEL_H
#define MODEL_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MODEL_FEATURE_COUNT 1
enum {
    MODEL_FEATURE_depth
};

#define MODEL_CLASS_COUNT 2
enum {
    MODEL_CLASS_full,
    MODEL_CLASS_low
};

/* For printing: static const char *const names[] = MODEL_CLASS_NAMES; */
#define MODEL_CLASS_NAMES { "full", "low" }

/* The class of one row of readings, which are in the units of the training data. */
uint8_t model_predict(const double readings[MODEL_FEATURE_COUNT]);

/* Its two steps. The second fills in every score, and returns the first class that has the highest. */
void model_scale(const double readings[MODEL_FEATURE_COUNT], uint8_t features[MODEL_FEATURE_COUNT]);
uint8_t model_classify(const uint8_t features[MODEL_FEATURE_COUNT], int32_t scores[MODEL_CLASS_COUNT]);

#ifdef __cplusplus
}
#endif

#endif
