#include "metric/interval.h"

#include <math.h>

void interval_add(interval *i, double sum, double size)
{
    i->groups++;
    i->sum += sum;
    i->size += size;
    i->sum_sum += sum * sum;
    i->sum_size += sum * size;
    i->size_size += size * size;
}

/* The 97.5th percentile: from a table, and then from its series in 1 / freedom, within 0.1%. */
static double student_t(double freedom)
{
    static const double few[] = {12.7062, 4.3027, 3.1824, 2.7764, 2.5706};
    if (freedom <= 5)
        return few[(int)freedom - 1];
    return 1.95996 + (2.37227 + (2.82250 + 2.55585 / freedom) / freedom) / freedom;
}

double interval_margin(const interval *i)
{
    if (i->groups < 2)
        return NAN;
    double mean = i->sum / i->size;
    double scatter = i->sum_sum - 2 * mean * i->sum_size + mean * mean * i->size_size;
    return student_t(i->groups - 1) * sqrt(fmax(scatter, 0) * i->groups / (i->groups - 1)) /
           i->size;
}
