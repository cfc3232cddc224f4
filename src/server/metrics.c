#include "server/metrics.h"

#include <inttypes.h>

#include "base/text.h"

static const char *const bounds[METRICS_BUCKETS] = {"0.005", "0.025", "0.1", "0.25", "0.5", "1",
                                                    "2.5",   "5",     "10",  "30",   "120", "+Inf"};

void metrics_count(route_metrics *m, unsigned status, double seconds)
{
    int bucket = 0;
    while (seconds > g_ascii_strtod(bounds[bucket], NULL))
        bucket++;
    m->by_status[status]++;
    m->by_duration[bucket]++;
    m->seconds += seconds;
}

static void family(GString *out, const char *name, const char *type, const char *help)
{
    g_string_append_printf(out, "# HELP hepta_%s %s\n# TYPE hepta_%s %s\n", name, help, name, type);
}

/* `label` may be NULL. */
static void sample(GString *out, const char *name, const route_metrics *m, const char *label,
                   const char *label_value, uint64_t value)
{
    g_string_append_printf(out, "hepta_%s{route=\"%s\"", name, m->route);
    if (label)
        g_string_append_printf(out, ",%s=\"%s\"", label, label_value);
    g_string_append_printf(out, "} %" PRIu64 "\n", value);
}

void metrics_print(GString *out, const route_metrics *routes, size_t count)
{
    const route_metrics *end = routes + count;
    family(out, "requests_total", "counter", "Requests answered.");
    for (const route_metrics *m = routes; m < end; m++)
        for (int status = 0; status < METRICS_STATUSES; status++)
            if (m->by_status[status] || status == 200)
                sample(out, "requests_total", m, "code", text_fixed(status, 0).text,
                       m->by_status[status]);

    family(out, "request_duration_seconds", "histogram",
           "Time from a request's headers to its reply.");
    for (const route_metrics *m = routes; m < end; m++) {
        uint64_t total = 0;
        for (int b = 0; b < METRICS_BUCKETS; b++)
            sample(out, "request_duration_seconds_bucket", m, "le", bounds[b],
                   total += m->by_duration[b]);
        g_string_append_printf(out, "hepta_request_duration_seconds_sum{route=\"%s\"} %s\n",
                               m->route, text_fixed(m->seconds, 6).text);
        sample(out, "request_duration_seconds_count", m, NULL, NULL, total);
    }

    family(out, "items_total", "counter", "Instances that reached a solver.");
    for (const route_metrics *m = routes; m < end; m++)
        if (m->items) {
            sample(out, "items_total", m, "result", "solved", m->items - m->failed_items);
            sample(out, "items_total", m, "result", "failed", m->failed_items);
        }
}

void metrics_print_gauge(GString *out, const char *name, const char *help, size_t value)
{
    family(out, name, "gauge", help);
    g_string_append_printf(out, "hepta_%s %zu\n", name, value);
}
