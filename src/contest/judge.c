#include "contest/judge.h"

#include <math.h>

#include "base/digest.h"
#include "base/emit.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "contest/client.h"

enum {
    TIME_LIMIT_S = 1800,
    SILENCES = 3,   /* requests in a row with no reply, after which the server counts as dead */
    STARTING_S = 3, /* for a server that was started a moment ago to begin listening */
    QUOTED_BYTES = 200,
};

#define ACCURACY_WEIGHT 0.75

typedef struct {
    const hepta_dataset *set;
    const hepta_task *task;
    size_t count;
    client client;
    char *url;

    char **predictions, **problems; /* [count]: JSON, and why it is missing or empty; or NULL */
    GArray *latencies;              /* of double: seconds, for each request that got a 200 */
    double seconds;                 /* in all requests */
    size_t answered;                /* items in the requests that got a usable reply */
    int silences;
    bool cancelled;
} trial;

/* Waits while the server is starting or says that it is loading. /health itself is optional. */
static bool await_server(trial *s, const char *url, const char *shown, hepta_error *err)
{
    g_autofree char *health = client_url(url, "/health", true, false, err);
    int64_t begun_us = g_get_monotonic_time();
    for (s->client.what = "waiting for the server";; g_usleep(G_USEC_PER_SEC / 10)) {
        g_auto(client_reply) reply = {0};
        bool replied = client_ask(&s->client, health, NULL, &reply, err);
        double waited_s = (double)(g_get_monotonic_time() - begun_us) / G_USEC_PER_SEC;
        if (!replied && err->status == HEPTA_CANCELLED)
            return false;
        if (reply.refused && waited_s > STARTING_S)
            return fail(
                err, HEPTA_NETWORK,
                "%s: nothing answers there; start the server ('hepta serve') or check --url",
                shown);
        if (!reply.refused && (reply.status != 503 || waited_s > s->client.timeout_s))
            return true;
    }
}

static void blame(trial *s, const GArray *items, const char *problem)
{
    for (guint i = 0; i < items->len; i++)
        s->problems[g_array_index(items, size_t, i)] = g_strdup(problem);
}

static bool read_reply(trial *s, const GArray *items, const client_reply *reply, hepta_error *err)
{
    if (reply->status != 200)
        return fail(err, HEPTA_NETWORK, "the server answered %ld: %.*s%s", reply->status,
                    QUOTED_BYTES, reply->body->str,
                    reply->status == 401 ? "; set HEPTA_JUDGE_TOKEN" : "");
    g_array_append_val(s->latencies, reply->seconds);
    g_autoptr(json_doc) doc = json_parse(reply->body->str, reply->body->len, err);
    json predictions = json_get(json_root(doc), "predictions");
    if (predictions.kind != JSON_ARRAY)
        return fail(err, HEPTA_NETWORK, "the reply is not JSON with a list of predictions: %.*s",
                    QUOTED_BYTES, reply->body->str);
    if (json_count(predictions) != items->len)
        return fail(err, HEPTA_NETWORK, "the reply has %zu predictions for %u instances",
                    json_count(predictions), items->len);

    s->answered += items->len;
    json_each (prediction, predictions) {
        size_t item = g_array_index(items, size_t, prediction.index);
        g_autofree char *text = json_print(prediction.value);
        if (hepta_prediction_check(s->task, text, err))
            s->predictions[item] = g_steal_pointer(&text);
        else
            s->problems[item] = g_strconcat("the prediction ", err->message, NULL);
    }
    /* hepta's own server says which items it could not read. */
    json_each (note, json_get(json_root(doc), "errors")) {
        const char *message = json_string(json_get(note.value, "message"), NULL);
        int64_t at;
        if (message && json_integer(json_get(note.value, "index"), &at) && at >= 0 &&
            at < items->len && !s->problems[g_array_index(items, size_t, at)])
            s->problems[g_array_index(items, size_t, at)] =
                g_strdup_printf("the server says: %.*s", QUOTED_BYTES, message);
    }
    return true;
}

static void send_batch(trial *s, size_t first, size_t end)
{
    hepta_error err;
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_autoptr(GString) body = g_string_new("{\"instances\": [");
    for (size_t i = first; i < end; i++) {
        const hepta_item *item = hepta_dataset_item(s->set, i);
        bool over = s->cancelled || s->silences >= SILENCES;
        g_autoptr(GString) bytes = over ? NULL : file_read(item->path, FILE_TEXT_LIMIT, &err);
        if (!bytes) {
            s->problems[i] = g_strconcat("not sent: ",
                                         s->cancelled ? "interrupted"
                                         : over       ? "the server has stopped answering"
                                                      : err.message,
                                         NULL);
            continue;
        }
        g_autofree char *encoded = g_base64_encode((const guchar *)bytes->str, bytes->len);
        g_string_append_printf(body, "%s{\"key\": %" G_GINT64_FORMAT ", \"b64\": \"%s\"}",
                               items->len ? ", " : "", item->key, encoded);
        g_array_append_val(items, i);
    }
    if (items->len == 0)
        return;
    g_string_append(body, "]}");

    g_auto(client_reply) reply = {0};
    s->client.done = (double)first;
    bool replied = client_ask(&s->client, s->url, body, &reply, &err);
    s->seconds += reply.seconds;
    s->silences = replied ? 0 : s->silences + 1;
    s->cancelled = !replied && err.status == HEPTA_CANCELLED;
    if (!replied || !read_reply(s, items, &reply, &err))
        blame(s, items, err.message);
}

/* Of what was asked and what was right; not of where the files lie or what they are called. */
static digest digest_data(const hepta_dataset *set)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < hepta_dataset_count(set); i++) {
        const hepta_item *item = hepta_dataset_item(set, i);
        hepta_error ignored;
        digest file;
        emit_string(list, NULL,
                    digest_of_file(item->path, DIGEST_SHA256, &file, NULL, &ignored) ? file.hex
                                                                                     : NULL);
        emit_string(list, NULL, item->truth);
    }
    return digest_of(list->str, list->len);
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Percentiles by nearest rank. */
static void report_latency(GArray *latencies, judge_result *result)
{
    static const struct {
        const char *name;
        int percent;
    } ranks[] = {{"p50", 50}, {"p90", 90}, {"p99", 99}, {"max", 100}};
    g_array_sort(latencies, ascending);
    emit_open(result->json, "latency_seconds", '{');
    g_string_append(result->text, "latency ");
    for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++) {
        size_t rank = ((size_t)latencies->len * ranks[i].percent + 99) / 100;
        double seconds = rank ? g_array_index(latencies, double, rank - 1) : NAN;
        emit_number(result->json, ranks[i].name, seconds);
        g_string_append_printf(result->text, "  %s %s", ranks[i].name,
                               rank ? text_fixed(seconds, 3).text : "-");
    }
    emit_close(result->json, '}');
    g_string_append_printf(result->text, " seconds, over %u requests\n", latencies->len);
}

/* The contest's time is for a whole test set, so the time taken is scaled up to one. Items that
 * got no answer then earn no speed. */
static void report_speed(trial *s, const judge_plan *plan, double accuracy, judge_result *result)
{
    double whole_s =
        s->answered ? s->seconds * (double)plan->whole_count / (double)s->answered : TIME_LIMIT_S;
    double speed = 1 - MIN(whole_s, TIME_LIMIT_S) / TIME_LIMIT_S;
    double score = ACCURACY_WEIGHT * accuracy + (1 - ACCURACY_WEIGHT) * speed;
    emit_number(result->json, "speed", speed);
    emit_number(result->json, "score", score);
    emit_number(result->json, "seconds", s->seconds);
    emit_number(result->json, "whole_set_seconds", whole_s);
    emit_integer(result->json, "whole_set_items", (int64_t)plan->whole_count);

    g_string_append_printf(
        result->text, "score     %s (0.75 accuracy + 0.25 speed)\nspeed     %s from %s seconds",
        text_fixed(score, 4).text, text_fixed(speed, 4).text, text_fixed(s->seconds, 2).text);
    if (s->answered != plan->whole_count)
        g_string_append_printf(result->text, " for %zu answers, counted as %s for all %zu",
                               s->answered, text_fixed(whole_s, 2).text, plan->whole_count);
    g_string_append_c(result->text, '\n');
    report_latency(s->latencies, result);
}

static void report_failures(const trial *s, judge_result *result)
{
    emit_open(result->json, "failures", '[');
    for (size_t i = 0; i < s->count; i++) {
        const char *name = hepta_dataset_item(s->set, i)->name;
        if (!s->problems[i])
            continue;
        emit_open(result->json, NULL, '{');
        emit_string(result->json, "name", name);
        emit_string(result->json, "message", s->problems[i]);
        emit_close(result->json, '}');
        g_ptr_array_add(result->failures, g_strdup_printf("%s: %s", name, s->problems[i]));
    }
    emit_close(result->json, ']');
}

static bool report(trial *s, const judge_plan *plan, const char *shown_url, judge_result *result,
                   hepta_error *err)
{
    g_autoptr(GString) submission = g_string_new("[");
    for (size_t i = 0; i < s->count; i++)
        emit_raw(submission, NULL, s->predictions[i] ? s->predictions[i] : s->task->empty_answer);
    emit_close(submission, ']');
    hepta_report scored;
    if (!hepta_score(s->set, shown_url, submission->str, submission->len, plan->worst, &scored,
                     err))
        return false;

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    *result = (judge_result){g_string_new("{"), g_string_new(NULL),
                             g_ptr_array_new_with_free_func(g_free), s->cancelled};
    emit_string(result->json, "format", "hepta-result");
    emit_integer(result->json, "format_version", JUDGE_FORMAT_VERSION);
    emit_string(result->json, "time", time);
    emit_string(result->json, "url", shown_url);
    emit_string(result->json, "data_digest", digest_data(s->set).hex);
    report_speed(s, plan, scored.accuracy, result);
    emit_members(result->json, scored.json);
    g_string_append(result->text, scored.text);
    report_failures(s, result);

    emit_open(result->json, "names", '[');
    for (size_t i = 0; i < s->count; i++)
        emit_string(result->json, NULL, hepta_dataset_item(s->set, i)->name);
    emit_close(result->json, ']');
    emit_raw(result->json, "predictions", submission->str);
    g_string_append(result->json, "}\n");
    hepta_report_clear(&scored);
    return true;
}

bool judge(const hepta_dataset *set, const judge_plan *plan, const hepta_progress *progress,
           judge_result *result, hepta_error *err)
{
    trial s = {
        .set = set,
        .task = hepta_dataset_task(set),
        .count = hepta_dataset_count(set),
        .client = {.token = plan->token, .timeout_s = plan->timeout_s, .progress = progress}};
    for (size_t i = 0; i < s.count; i++)
        if (!hepta_dataset_item(set, i)->truth)
            return fail(err, HEPTA_BAD_INPUT,
                        "%s has no right answer to judge by; add it to the data set",
                        hepta_dataset_item(set, i)->name);
    g_autofree char *url = s.url = client_url(plan->url, s.task->route, false, false, err);
    g_autofree char *shown = client_url(plan->url, s.task->route, false, true, err);
    if (!url || !await_server(&s, url, shown, err))
        return false;

    s.predictions = g_new0(char *, s.count);
    s.problems = g_new0(char *, s.count);
    s.latencies = g_array_new(FALSE, FALSE, sizeof(double));
    s.client.what = "judging";
    s.client.total = (double)s.count;
    for (size_t first = 0; first < s.count; first += plan->batch)
        send_batch(&s, first, MIN(first + plan->batch, s.count));
    bool ok = report(&s, plan, shown, result, err);

    for (size_t i = 0; i < s.count; i++) {
        g_free(s.predictions[i]);
        g_free(s.problems[i]);
    }
    g_free(s.predictions);
    g_free(s.problems);
    g_array_unref(s.latencies);
    return ok;
}

void judge_result_clear(judge_result *result)
{
    if (!result->json)
        return;
    g_string_free(result->json, TRUE);
    g_string_free(result->text, TRUE);
    g_ptr_array_unref(result->failures);
    *result = (judge_result){0};
}
