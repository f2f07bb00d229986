/* What a worker holds between requests. */
#pragma once

#include "device/gpu.h"

typedef struct {
    Gpu *gpu;                          /* NULL until the "open" request */
    Report *seat;                      /* one device, the open one, with its facts */
    size_t device_budget, host_budget; /* the bytes that a request may use */
    bool force;
    struct Monitor *monitor;
} Station;

/* Serves one request and returns the reply's body. Trouble, whether set here or in the station's
 * Gpu, goes to the parent instead. The Gpu's trouble is then cleared. */
typedef json_t *Serve(Station *station, const json_t *arguments, Trouble *trouble);

/* NULL if there is no such request. */
Serve *request_named(const char *name);

/* The report that a request carries, or NULL after trouble. */
Report *station_read_report(const json_t *json, Trouble *trouble);
/* Shrinks the budget for a GPU that others are using, unless --force was given. */
void station_be_gentle(Station *station, Facts *facts);

/* The worker's main loop, on the socket that it inherited. Returns the exit status. */
int station_serve(void);

Serve serve_host, serve_host_load, serve_bus, serve_nvml, serve_nvml_card, serve_discover,
    serve_open, serve_probe, serve_peer, serve_topology, serve_tune, serve_watch;
