#include "tasks/pages/damage.h"

#include <math.h>

#include "media/imaging.h"
#include "tasks/pages/press.h"

static size_t area(const picture *p)
{
    return (size_t)p->width * (size_t)p->height;
}

/* Makes strokes one pixel wider, or narrower. */
static void change_weight(picture *p, bool heavier)
{
    size_t count = area(p);
    uint8_t *v = p->pixels;
    for (int pass = 0; pass < 2; pass++) {
        size_t step = pass ? (size_t)p->width : 1;
        for (size_t i = 0; i + step < count; i++)
            v[i] = heavier ? MIN(v[i], v[i + step]) : MAX(v[i], v[i + step]);
    }
}

static void speckle(picture *p, rng *r, double share, uint8_t shade)
{
    uint8_t *v = p->pixels;
    uint16_t limit = (uint16_t)(share * 65535);
    uint64_t bits = 0;
    for (size_t i = 0, count = area(p); i < count; i++) {
        bits = i % 4 ? bits >> 16 : rng_next(r);
        v[i] = (uint16_t)bits < limit ? shade : v[i];
    }
}

static void show_through(picture *p, const picture *back, double strength)
{
    int share = (int)(strength * 256), width = p->width;
    for (int y = 0; y < p->height; y++) {
        const uint8_t *behind = picture_row(back, y);
        uint8_t *row = picture_row(p, y);
        for (int x = 0; x < width; x++)
            row[x] -= (uint8_t)(row[x] * (255 - behind[width - 1 - x]) * share >> 16);
    }
}

static bool copy(const picture *p, picture *out, hepta_error *err)
{
    if (!picture_make(out, p->width, p->height, 1, err))
        return false;
    memcpy(out->pixels, p->pixels, area(p));
    return true;
}

bool damage_as_contest(picture *page, rng *r, double strength, hepta_error *err)
{
    enum { WEIGHT, SALT, PEPPER, BLUR, GHOST, STEPS };
    static const double chances[STEPS] = {0.4, 0.6, 0.4, 0.85, 0.55};
    int order[STEPS] = {WEIGHT, SALT, PEPPER, BLUR, GHOST};
    /* Weight comes first: after specks, it would flood the page or wipe it. */
    for (int i = STEPS - 1; i > SALT; i--) {
        int j = SALT + (int)rng_below(r, (uint64_t)i), kept = order[i];
        order[i] = order[j];
        order[j] = kept;
    }
    g_auto(picture) back = {0};
    if (!copy(page, &back, err))
        return false;
    for (int i = 0; i < STEPS; i++) {
        double amount = strength * rng_between(r, 0.25, 1);
        if (!rng_chance(r, chances[order[i]]))
            continue;
        if (order[i] == WEIGHT) {
            bool heavier = rng_chance(r, 0.75);
            for (int times = heavier && amount > 0.6 ? 2 : 1; times; times--)
                change_weight(page, heavier);
        } else if (order[i] == SALT) {
            speckle(page, r, 0.4 * amount, 255);
        } else if (order[i] == PEPPER) {
            speckle(page, r, 0.05 * amount * amount, 0);
        } else if (order[i] == GHOST) {
            show_through(page, &back, 0.33 * amount);
        } else if (!picture_blur(page, 0.3 + 2.5 * amount, err)) {
            return false;
        }
    }
    return true;
}

/* Light that fades across the page and into its spine, on paper with a grain. */
static void light_unevenly(picture *p, rng *r, double strength)
{
    double paper = 1 - strength * rng_between(r, 0, 0.25), fade = strength * rng_between(r, 0, 0.2);
    double spine = strength * rng_between(r, 0, 0.5);
    float ink = (float)(strength * rng_between(r, 0, 90));
    float grain = (float)(strength * rng_between(r, 0.01, 0.08));
    g_autofree float *across = g_new(float, p->width);
    for (int x = 0; x < p->width; x++)
        across[x] = (float)(paper * (1 - spine * exp(-x / 180.0)));
    for (int y = 0; y < p->height; y++) {
        float down = (float)(1 - fade * y / p->height);
        uint8_t *row = picture_row(p, y);
        for (int x = 0; x < p->width; x++) {
            uint64_t bits = rng_next(r);
            float noise = (float)((int)(bits & 255) - (int)(bits >> 56)) * grain;
            float shade = (ink + (float)row[x] * (1 - ink / 255)) * across[x] * down + noise;
            row[x] = (uint8_t)CLAMP(shade, 0, 255);
        }
    }
}

static void scatter_dust(picture *p, rng *r, int count)
{
    for (; count > 0; count--) {
        int size = 1 + (int)rng_below(r, 5);
        uint64_t x = rng_below(r, (uint64_t)(p->width - size));
        int y = (int)rng_below(r, (uint64_t)(p->height - size));
        for (int i = 0; i < size; i++)
            memset(picture_row(p, y + i) + x, 0, 1 + rng_below(r, (uint64_t)size));
    }
}

bool damage_as_scanner(picture *page, rng *r, double strength, hepta_error *err)
{
    g_auto(picture) back = {0};
    if (!copy(page, &back, err) || !picture_blur(&back, 2.5, err))
        return false;
    show_through(page, &back, strength * rng_between(r, 0, 0.25));
    scatter_dust(page, r, (int)(strength * rng_between(r, 0, 900)));
    if (!picture_blur(page, 0.5 + strength * rng_between(r, 0, 0.9), err))
        return false;
    bool two_tone = rng_chance(r, 0.35);
    light_unevenly(page, r, two_tone ? strength / 3 : strength);
    uint8_t level = (uint8_t)rng_between(r, 135, 175);
    for (size_t i = 0, count = two_tone ? area(page) : 0; i < count; i++)
        page->pixels[i] = page->pixels[i] < level ? 0 : 255;
    return true;
}
