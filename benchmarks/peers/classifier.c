/* Gives a peer's model.h the shape that the stopwatch calls. The row is already in the peer's own form. */
#include <stdint.h>

#include "model.h"

uint8_t network(const void *row, int32_t *unused)
{
    (void)unused;
#if defined(EMLEARN)
    return (uint8_t)model_predict(row, FEATURES);
#elif defined(ONE_TREE)
    return (uint8_t)model_tree_0(row, FEATURES);
#elif defined(M2CGEN) && CLASSES == 2
    return score((double *)row) > 0;
#elif defined(M2CGEN)
    double scores[CLASSES];
    score((double *)row, scores);
    uint8_t best = 0;
    for (uint8_t at = 1; at < CLASSES; at++) {
        if (scores[at] > scores[best]) {
            best = at;
        }
    }
    return best;
#else /* no model: what the others' sizes are measured from */
    (void)row;
    return 0;
#endif
}
