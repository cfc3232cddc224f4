/* What labelled examples teach about each word, and how much that counts. */
#pragma once

#include "tasks/words/look.h"

#define LORE_FILE "words.json"

enum { LORE_FORMAT_VERSION = 1 };

/* The evidence for a word. Its score is the sum of these, weighted. */
enum {
    SIGN_MATCH,    /* the untrained score */
    SIGN_WHOLE,    /* how much better the word fits the whole picture than its best view */
    SIGN_COMMON,   /* how well it fits the average picture */
    SIGN_LIKENESS, /* how like its earlier pictures this one is */
    SIGN_PRIOR,    /* how often it was secret when offered, as log odds against the usual */
    SIGNS,
};

typedef struct {
    int offered, secret;
    char *theme; /* as the examples name it, or NULL */
    float *sum;  /* [width]: of the views that showed it best; NULL if it was never secret */
} lore_word;

typedef struct {
    char *base; /* the SigLIP model that it was learnt on */
    int width;
    float weights[SIGNS];
    int views, offered, secret; /* in all */
    float *sum;                 /* [width]: of all views */
    GHashTable *words;          /* of lore_word, by tidy name */
} lore;

/* Knows nothing yet, and so gives the untrained scores. */
lore *lore_new(const char *base, int width);
void lore_close(lore *k);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lore, lore_close)

/* Learns from a look at a labelled example; or with a `sign` of -1, takes that back. */
void lore_add(lore *k, const eye *y, const look *l, int sign);

/* NULL if it was never offered. */
const lore_word *lore_find(const lore *k, const char *word);

/* Fills signs [words, SIGNS]. */
void lore_weigh(const lore *k, const eye *y, const look *l, float *signs);

bool look_is_secret(const look *l, guint word);

bool lore_write(const lore *k, const char *path, hepta_error *err);
lore *lore_read(const char *path, hepta_error *err);
