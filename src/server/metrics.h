/* Counts for /metrics, in Prometheus's text format. The caller does the locking. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { METRICS_BUCKETS = 12, METRICS_STATUSES = 600 };

typedef struct {
    const char *route; /* from a fixed set, never from a request */
    uint64_t by_status[METRICS_STATUSES];
    uint64_t by_duration[METRICS_BUCKETS];
    double seconds;
    uint64_t items, failed_items;
} route_metrics;

void metrics_count(route_metrics *m, unsigned status, double seconds);
void metrics_print(GString *out, const route_metrics *routes, size_t count);
void metrics_print_gauge(GString *out, const char *name, const char *help, size_t value);
