/* Ranking by each word's chance gives the most points on average. That chance is a sum over the
 * triples that hold the word, where a triple is unlikely if two of its words may share a theme. */
#include "tasks/words/rank.h"

#include "tasks/words/words.h"

/* Only the best so many take part in triples. */
enum { CONTENDERS = 32 };

/* From a word's cosines with the themes' names to its chance of each. */
#define THEME_SHARPNESS 100
/* On a triple with two words that seem to share a theme: themes are guessed, and loosely kept. */
#define SAME_THEME 0.1

static int by_chance(const void *a, const void *b)
{
    const ranked *x = a, *y = b;
    return x->chance != y->chance ? (x->chance < y->chance ? 1 : -1)
           : x->score != y->score ? (x->score < y->score ? 1 : -1)
                                  : (int)x->word - (int)y->word;
}

typedef struct {
    const char *named; /* by the examples, or NULL */
    double chances[LOOK_THEMES];
} theme;

static theme theme_of(const lore *k, const eye *y, const look *l, guint word)
{
    const lore_word *known = lore_find(k, l->example.words->pdata[word]);
    theme t = {known && known->secret > 0 ? known->theme : NULL};
    double sum = 0;
    for (int i = 0; i < LOOK_THEMES; i++) {
        double cosine = vector_dot(l->words + word * y->width, y->themes + i * y->width, y->width);
        sum += t.chances[i] = exp(THEME_SHARPNESS * cosine);
    }
    for (int i = 0; i < LOOK_THEMES; i++)
        t.chances[i] /= sum;
    return t;
}

static double pair_weight(const theme *a, const theme *b)
{
    double same = 0;
    for (int i = 0; i < LOOK_THEMES; i++)
        same += a->chances[i] * b->chances[i];
    if (a->named && b->named)
        same = g_str_equal(a->named, b->named);
    return 1 - (1 - SAME_THEME) * same;
}

/* `best` is in the order of its scores. */
static void share_out_chances(ranked *best, int count, const theme *themes)
{
    double odds[CONTENDERS], pairs[CONTENDERS][CONTENDERS], total = 0;
    for (int i = 0; i < count; i++) {
        odds[i] = exp(fmax(best[i].score - best[0].score, -200));
        for (int j = 0; j < i; j++)
            pairs[i][j] = pair_weight(&themes[i], &themes[j]);
    }
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            for (int m = 0; m < j; m++) {
                double weight =
                    odds[i] * odds[j] * odds[m] * pairs[i][j] * pairs[i][m] * pairs[j][m];
                best[i].chance += weight;
                best[j].chance += weight;
                best[m].chance += weight;
                total += weight;
            }
    for (int i = 0; i < count; i++)
        best[i].chance = count < WORDS_SECRET ? 1 : best[i].chance / total;
}

ranked *rank_words(const lore *k, const eye *y, const look *l)
{
    const guint count = l->example.words->len;
    g_autofree float *signs = g_new(float, (size_t)count *SIGNS);
    lore_weigh(k, y, l, signs);
    ranked *order = g_new(ranked, count);
    for (guint i = 0; i < count; i++)
        order[i] = (ranked){i, vector_dot(signs + i * SIGNS, k->weights, SIGNS)};
    qsort(order, count, sizeof *order, by_chance);

    theme themes[CONTENDERS];
    int contenders = (int)MIN(count, CONTENDERS);
    for (int i = 0; i < contenders; i++)
        themes[i] = theme_of(k, y, l, order[i].word);
    share_out_chances(order, contenders, themes);
    qsort(order, count, sizeof *order, by_chance);
    return order;
}
