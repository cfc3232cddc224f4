/* A 95% confidence interval for a mean, from independent groups of any sizes. */
#pragma once

/* Begins as all zeros. */
typedef struct {
    double groups, sum, size;
    double sum_sum, sum_size, size_size; /* sums of the groups' products */
} interval;

/* A group of `size` values that add up to `sum`. */
void interval_add(interval *i, double sum, double size);

/* Half the interval's width, by Student's t; NaN for fewer than two groups. */
double interval_margin(const interval *i);
