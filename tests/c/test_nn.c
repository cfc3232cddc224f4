/* The CPU back end against the reference. Links only the networks library. CTest runs it under each
 * instruction set. */
#include <string.h>

#include "check.h"
#include "nn_cases.h"
#include "reference.h"

static void compare(const nn_case *c, int seed)
{
    trial wanted = nn_case_run(c, &nn_reference, NN_F32, 1, seed);
    trial exact = nn_case_run(c, &nn_cpu, NN_F32, 2, seed);
    double error = trial_error(&exact, &wanted);
    CHECK(error < 5e-6, "%s, seed %d, f32: off by %g", c->name, seed, error);

    trial found = nn_case_run(c, &nn_cpu, NN_INT8, 1, seed);
    error = trial_error(&found, &wanted);
    CHECK(error < c->int8_tolerance, "%s, seed %d, int8: off by %g", c->name, seed, error);
    trial again = nn_case_run(c, &nn_cpu, NN_INT8, 3, seed);
    CHECK(memcmp(found.results, again.results, found.count * sizeof *found.results) == 0,
          "%s, seed %d: depends on the threads", c->name, seed);
    free(wanted.results);
    free(exact.results);
    free(found.results);
    free(again.results);
}

int main(void)
{
    for (const nn_case *c = nn_cases; c->name; c++)
        for (int seed = 0; seed < c->seeds; seed++)
            compare(c, seed);
    return 0;
}
