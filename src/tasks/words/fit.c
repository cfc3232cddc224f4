/* A few weights are all that is fitted, as the examples are few. Each example's evidence is weighed
 * with that example taken out of the lore, or the lore would seem to know every answer. */
#include "tasks/words/fit.h"

#include "tasks/words/rank.h"
#include "tasks/words/words.h"

enum { SWEEPS = 40 };

/* Pulls the weights towards the untrained ones, as strongly as about so many examples. */
#define RIDGE 10.0

typedef struct {
    guint count;
    float *signs; /* [count, SIGNS] */
    bool *secret; /* [count] */
} lesson;

/* The slope and curvature, along one weight, of the loss of picking each secret word out from among
 * the wrong ones. */
static void add_derivatives(const lesson *s, const float *weights, int sign, double *slope,
                            double *curvature)
{
    double scores[EXAMPLE_MOST_WORDS], top = -INFINITY, mass = 0, first = 0, second = 0;
    for (guint i = 0; i < s->count; i++)
        top = fmax(top, scores[i] = vector_dot(s->signs + i * SIGNS, weights, SIGNS));
    for (guint i = 0; i < s->count; i++) {
        double value = s->signs[i * SIGNS + sign];
        scores[i] = exp(scores[i] - top) + 1e-300;
        mass += s->secret[i] ? 0 : scores[i];
        first += s->secret[i] ? 0 : scores[i] * value;
        second += s->secret[i] ? 0 : scores[i] * value * value;
    }
    for (guint i = 0; i < s->count; i++) {
        if (!s->secret[i])
            continue;
        double value = s->signs[i * SIGNS + sign], all = mass + scores[i];
        double mean = (first + scores[i] * value) / all;
        *slope += mean - value;
        *curvature += (second + scores[i] * value * value) / all - mean * mean;
    }
}

/* Newton's method, on one weight at a time and in bounded steps. */
static void fit_weights(float weights[SIGNS], const lesson *lessons, int count)
{
    for (int step = 0; step < SWEEPS * SIGNS; step++) {
        int sign = step % SIGNS;
        double slope = RIDGE * (weights[sign] - (sign == SIGN_MATCH)), curvature = RIDGE;
        for (const lesson *s = lessons; s < lessons + count; s++)
            add_derivatives(s, weights, sign, &slope, &curvature);
        weights[sign] -= (float)CLAMP(slope / curvature, -0.1, 0.1);
    }
}

/* From all the looks but those of the fold `left_out`. */
static void learn(lore *k, const eye *y, const look *looks, int count, int left_out)
{
    for (int i = 0; i < count; i++)
        if (i % FIT_FOLDS != left_out)
            lore_add(k, y, &looks[i], 1);
    g_autofree lesson *lessons = g_new0(lesson, count);
    for (int i = 0; i < count; i++) {
        if (i % FIT_FOLDS == left_out)
            continue;
        guint words = looks[i].example.words->len;
        lessons[i] = (lesson){words, g_new(float, (size_t)words *SIGNS), g_new(bool, words)};
        for (guint word = 0; word < words; word++)
            lessons[i].secret[word] = look_is_secret(&looks[i], word);
        lore_add(k, y, &looks[i], -1);
        lore_weigh(k, y, &looks[i], lessons[i].signs);
        lore_add(k, y, &looks[i], 1);
    }
    fit_weights(k->weights, lessons, count);
    for (int i = 0; i < count; i++) {
        g_free(lessons[i].signs);
        g_free(lessons[i].secret);
    }
}

static int tenths_earned(const lore *k, const eye *y, const look *l)
{
    g_autofree ranked *order = rank_words(k, y, l);
    int tenths = 0;
    for (guint place = 0; place < MIN(l->example.words->len, WORDS_ANSWER); place++)
        tenths += look_is_secret(l, order[place].word) ? words_tenths(place) : 0;
    return tenths;
}

fit_result fit_lore(lore *k, const eye *y, const look *looks, int count)
{
    int untrained = 0, trained = 0;
    for (int fold = 0; fold < FIT_FOLDS; fold++) {
        g_autoptr(lore) partial = lore_new(k->base, k->width);
        learn(partial, y, looks, count, fold);
        for (int i = fold; i < count; i += FIT_FOLDS) {
            untrained += tenths_earned(k, y, &looks[i]);
            trained += tenths_earned(partial, y, &looks[i]);
        }
    }
    if (trained > untrained)
        learn(k, y, looks, count, FIT_FOLDS);
    return (fit_result){10.0 * untrained / count, 10.0 * trained / count};
}
