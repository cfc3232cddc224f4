#include "tasks/grid/tally.h"

#include <math.h>

#include "base/emit.h"
#include "base/text.h"

/* The contest's score is the points of an average round over this. */
#define FULL_ROUND 100.0

static void end_match(tally *t)
{
    for (int player = 0; t->match_rounds && player < PLAYERS; player++) {
        interval_add(&t->players[player].score, t->players[player].match_points / FULL_ROUND,
                     t->match_rounds);
        t->players[player].match_points = 0;
    }
    t->match_rounds = 0;
}

void tally_add(tally *t, const record *r)
{
    if (r->match != t->match)
        end_match(t);
    t->match = r->match;
    t->match_rounds++;
    t->rounds++;
    t->steps += r->steps;
    for (int player = 0; player < PLAYERS; player++) {
        role_tally *role =
            player == r->scout ? &t->players[player].scout : &t->players[player].guard;
        role->rounds++;
        role->points += r->totals[player];
        role->caught += r->captured;
        t->players[player].match_points += r->totals[player];
    }
}

static double ratio(double part, int64_t whole)
{
    return whole ? part / (double)whole : NAN;
}

static double score_of(const tally *t, int player)
{
    int64_t points = t->players[player].scout.points + t->players[player].guard.points;
    return ratio((double)points, t->rounds) / FULL_ROUND;
}

static void emit_interval(GString *out, const tally *t, int player)
{
    double margin = interval_margin(&t->players[player].score);
    emit_open(out, "interval", '[');
    emit_number(out, NULL, score_of(t, player) - margin);
    emit_number(out, NULL, score_of(t, player) + margin);
    emit_close(out, ']');
}

static void emit_role(GString *out, const char *key, const role_tally *role, bool guard)
{
    emit_open(out, key, '{');
    emit_integer(out, "rounds", role->rounds);
    emit_number(out, "points", ratio((double)role->points, role->rounds));
    emit_number(out, "caught", ratio((double)role->caught, role->rounds));
    if (guard)
        emit_number(out, "captures", ratio((double)role->points / CAPTURE_POINTS, role->rounds));
    emit_close(out, '}');
}

static void add_figure(GString *text, int width, double figure, int decimals, const char *unit)
{
    g_string_append_printf(text, "%*s%s", width,
                           isnan(figure) ? "-" : text_fixed(figure, decimals).text,
                           isnan(figure) && *unit ? " " : unit);
}

static void add_row(GString *text, const tally *t, int player, const char *name)
{
    const role_tally *scout = &t->players[player].scout, *guard = &t->players[player].guard;
    g_string_append_printf(text, "%6d", player);
    add_figure(text, 9, score_of(t, player), 4, "");
    add_figure(text, 8, interval_margin(&t->players[player].score), 4, "");
    add_figure(text, 10, ratio((double)scout->points, scout->rounds), 1, "");
    add_figure(text, 7, ratio(100 * (double)scout->caught, scout->rounds), 1, "%");
    add_figure(text, 10, ratio((double)guard->points, guard->rounds), 1, "");
    add_figure(text, 9, ratio(100.0 * (double)guard->points / CAPTURE_POINTS, guard->rounds), 1,
               "%");
    g_string_append(text, "  ");
    text_append_line(text, name);
    g_string_append_c(text, '\n');
}

hepta_report tally_report(tally *t, const char *const names[PLAYERS], const char *setup)
{
    end_match(t);
    GString *data = g_string_new("{"), *text = g_string_new(NULL);
    emit_string(data, "task", "grid");
    emit_number(data, "accuracy", score_of(t, 0));
    emit_interval(data, t, 0);
    emit_integer(data, "items", t->rounds);
    emit_integer(data, "steps", t->steps);
    emit_raw(data, "setup", setup);
    g_string_printf(text,
                    "accuracy  %s on %" G_GINT64_FORMAT " rounds, for player 0\n\n"
                    "player    score  95%% +-  as scout  caught  as guard  captures  name\n",
                    text_fixed(score_of(t, 0), 4).text, t->rounds);
    emit_open(data, "players", '[');
    for (int player = 0; player < PLAYERS; player++) {
        emit_open(data, NULL, '{');
        emit_string(data, "name", names[player]);
        emit_number(data, "score", score_of(t, player));
        emit_interval(data, t, player);
        emit_role(data, "scout", &t->players[player].scout, false);
        emit_role(data, "guard", &t->players[player].guard, true);
        emit_close(data, '}');
        add_row(text, t, player, names[player]);
    }
    g_string_append(data, "]}");
    return (hepta_report){score_of(t, 0), g_string_free(data, FALSE), g_string_free(text, FALSE)};
}
