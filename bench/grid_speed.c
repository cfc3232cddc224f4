/* Times the grid game through the C interface, on one core, and prints one JSON object. */
#include <hepta.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/random.h"

enum { STEPS = 10000000, ACTION_ROWS = 61, ROUNDS = 200, ROUND_STEPS = 100 };

/* The thread's own time, so that other programs do not count. */
static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void require(bool ok, const hepta_error *err)
{
    if (!ok) {
        fprintf(stderr, "%s\n", err->message);
        exit(EXIT_FAILURE);
    }
}

/* Random actions and all four observations, with the start of each round and its map included. */
static double steps_a_second(size_t games, const hepta_grid_map *map)
{
    hepta_error err = {.message = "out of memory"};
    size_t choices = 4 * games * ACTION_ROWS + STEPS / 10;
    uint8_t *actions = malloc(choices);
    hepta_grid_buffers buffers = {.observations = calloc(4 * games, sizeof *buffers.observations),
                                  .rewards = calloc(4 * games, sizeof *buffers.rewards),
                                  .events = calloc(games, 1)};
    hepta_grid *grid = hepta_grid_open(games, map, 1, &err);
    require(grid && actions && buffers.observations && buffers.rewards && buffers.events, &err);
    rng random = {1};
    for (size_t i = 0; i < choices; i++)
        actions[i] = (uint8_t)rng_below(&random, 5);

    size_t calls = STEPS / games;
    double begun = seconds();
    for (size_t call = 0; call < calls; call++) {
        buffers.actions = actions + 4 * games * call % (choices - 4 * games);
        require(hepta_grid_step(grid, &buffers, &err), &err);
    }
    double rate = (double)(calls * games) / (seconds() - begun);
    hepta_grid_close(grid);
    free(actions);
    free(buffers.observations);
    free(buffers.rewards);
    free(buffers.events);
    return rate;
}

typedef struct {
    hepta_work *work;
    hepta_answer answer;
    size_t count;
    double seconds[ROUNDS * ROUND_STEPS];
} timed_agent;

static const char *ask(void *user, const char *instance, hepta_error *err)
{
    timed_agent *a = user;
    hepta_answer_clear(&a->answer);
    double begun = seconds();
    hepta_solve(a->work, &(hepta_input){.bytes = instance, .size = strlen(instance)}, 1,
                &a->answer);
    a->seconds[a->count++] = seconds() - begun;
    require(a->answer.prediction, &a->answer.error);
    return a->answer.prediction;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Reading the observation's JSON is included. */
static void time_decisions(const char *track, const char *opponent)
{
    static timed_agent agent;
    hepta_error err;
    const hepta_task *task = hepta_task_find("grid", &err);
    hepta_model *model = hepta_model_open(task, NULL, NULL, &err);
    require(model && (agent.work = hepta_work_open(model, &err)), &err);
    agent.count = 0;
    char rounds[16];
    snprintf(rounds, sizeof rounds, "%d", ROUNDS);
    hepta_game game = {
        .players =
            (hepta_player[]){{"timed", ask, NULL, &agent}, {opponent}, {opponent}, {opponent}},
        .player_count = 4,
        .settings = (hepta_setting[]){{"track", track}, {"rounds", rounds}, {0}}};
    hepta_report report;
    require(hepta_play(task, &game, NULL, &report, &err), &err);
    qsort(agent.seconds, agent.count, sizeof *agent.seconds, ascending);
    printf(",\n \"ms to decide: %s, against %s\": {\"p50\": %.2f, \"p99\": %.2f, \"max\": %.2f}",
           track, opponent, 1e3 * agent.seconds[agent.count / 2],
           1e3 * agent.seconds[agent.count * 99 / 100], 1e3 * agent.seconds[agent.count - 1]);
    hepta_report_clear(&report);
    hepta_answer_clear(&agent.answer);
    hepta_work_close(agent.work);
    hepta_model_close(model);
}

int main(void)
{
    printf("{\"million steps a second\": {\"novice, 256 games\": %.1f",
           steps_a_second(256, hepta_grid_map_novice()) / 1e6);
    for (size_t games = 1; games <= 4096; games *= 16)
        printf(", \"advanced, %zu games\": %.1f", games, steps_a_second(games, NULL) / 1e6);
    printf("}");
    const char *opponents[] = {"random", "rival", "hepta"};
    for (int i = 0; i < 6; i++)
        time_decisions(i < 3 ? "advanced" : "novice", opponents[i % 3]);
    printf("}\n");
    return 0;
}
