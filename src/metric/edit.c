/* Hirschberg's method: find where a cheapest path crosses the middle of the truth, and recurse. */
#include "metric/edit.h"

#include <stdbool.h>

typedef struct {
    const uint32_t *at;
    size_t count;
} span;

typedef struct {
    GByteArray *steps;
    uint32_t *forward, *backward; /* [guess_count + 1] */
} aligner;

static void add(aligner *a, edit_step step, size_t times)
{
    while (times--)
        g_byte_array_append(a->steps, &(guint8){step}, 1);
}

/* costs[j] = the distance from `truth` to the first j of `guess`, both read from the end if
 * `reversed`. */
static void last_row(uint32_t *costs, span truth, span guess, bool reversed)
{
    for (size_t j = 0; j <= guess.count; j++)
        costs[j] = (uint32_t)j;
    for (size_t i = 0; i < truth.count; i++) {
        uint32_t symbol = truth.at[reversed ? truth.count - 1 - i : i], diagonal = costs[0]++;
        for (size_t j = 0; j < guess.count; j++) {
            uint32_t replace = diagonal + (symbol != guess.at[reversed ? guess.count - 1 - j : j]);
            diagonal = costs[j + 1];
            costs[j + 1] = MIN(replace, MIN(diagonal, costs[j]) + 1);
        }
    }
}

static void align(aligner *a, span truth, span guess)
{
    size_t head = 0, tail = 0, shorter = MIN(truth.count, guess.count);
    while (head < shorter && truth.at[head] == guess.at[head])
        head++;
    while (head + tail < shorter &&
           truth.at[truth.count - 1 - tail] == guess.at[guess.count - 1 - tail])
        tail++;
    add(a, EDIT_SAME, head);

    size_t rows = truth.count - head - tail, cols = guess.count - head - tail;
    if (rows == 0 || cols == 0) {
        add(a, rows ? EDIT_DELETE : EDIT_INSERT, rows + cols);
    } else if (rows == 1) {
        size_t match = cols - 1;
        while (match > 0 && guess.at[head + match] != truth.at[head])
            match--;
        add(a, EDIT_INSERT, match);
        add(a, match ? EDIT_SAME : EDIT_SUBSTITUTE, 1);
        add(a, EDIT_INSERT, cols - match - 1);
    } else {
        span upper = {truth.at + head, rows / 2}, lower = {upper.at + upper.count, rows - rows / 2};
        span middle = {guess.at + head, cols};
        last_row(a->forward, upper, middle, false);
        last_row(a->backward, lower, middle, true);
        size_t cut = 0;
        for (size_t j = 1; j <= cols; j++)
            if (a->forward[j] + a->backward[cols - j] < a->forward[cut] + a->backward[cols - cut])
                cut = j;
        align(a, upper, (span){middle.at, cut});
        align(a, lower, (span){middle.at + cut, cols - cut});
    }
    add(a, EDIT_SAME, tail);
}

GByteArray *edit_align(const uint32_t *truth, size_t truth_count, const uint32_t *guess,
                       size_t guess_count)
{
    g_autofree uint32_t *costs = g_new(uint32_t, 2 * (guess_count + 1));
    aligner a = {g_byte_array_new(), costs, costs + guess_count + 1};
    align(&a, (span){truth, truth_count}, (span){guess, guess_count});
    return a.steps;
}
