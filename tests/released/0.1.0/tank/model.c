/* Made by nnembed export (6d2cd3f0c2a7475a), which will not overwrite your changes. */
#include "model.h"

/* Scaling brings each reading into a byte. A reading beyond the range seen in training saturates. */

/* The product is in single precision on the host too, so that chips without doubles agree with it. */
static uint8_t scaled(double reading, double offset, float scale)
{
    const float rise = (float)(reading - offset);
    const float product = rise * scale;
    return product >= 255.0f ? 255 : product > 0.0f ? (uint8_t)product : 0;
}

static void scale_readings(const double readings[1], uint8_t features[1])
{
    features[0] = scaled(readings[0], 1.0, (float)14.1875); /* depth */
}

/* The network: 2 units, in integers. A unit adds up its bias and its weighted sources, each a byte.
 * A class's score is such a sum, and the first class with the highest score wins. */

static uint8_t network(const uint8_t features[1], int32_t scores[2])
{
    int32_t sum, highest;
    uint8_t chosen = 0;

    /* full */
    sum = 0;
    scores[0] = highest = sum;

    /* low */
    sum = 16212;
    sum -= 127 * features[0]; /* depth */
    scores[1] = sum;
    if (sum > highest) {
        chosen = 1;
    }

    return chosen;
}

void model_scale(const double readings[MODEL_FEATURE_COUNT], uint8_t features[MODEL_FEATURE_COUNT])
{
    scale_readings(readings, features);
}

uint8_t model_classify(const uint8_t features[MODEL_FEATURE_COUNT], int32_t scores[MODEL_CLASS_COUNT])
{
    return network(features, scores);
}

uint8_t model_predict(const double readings[MODEL_FEATURE_COUNT])
{
    uint8_t features[MODEL_FEATURE_COUNT];
    int32_t scores[MODEL_CLASS_COUNT];
    scale_readings(readings, features);
    return network(features, scores);
}
