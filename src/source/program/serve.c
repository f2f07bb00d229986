/* The worker's side of watching: one reading of every card. It never creates a context. */
#include "device/library.h"
#include "device/nvml_facts.h"
#include "model/sections/program.h"
#include "source/requests.h"

#include <time.h>

#define NVML_NOT_FOUND 6
#define MOST_SAMPLES 1024
/* The driver takes a sample of each working process at least once a second. */
#define RECENT_SECONDS 2

/* NVML's nvmlProcessUtilizationSample_t. */
typedef struct {
    unsigned pid;
    unsigned long long microseconds;
    unsigned sm, memory, encoder, decoder;
} ProcessSample;

static nvmlReturn_t recent_samples(nvmlDevice_t card, ProcessSample *samples, unsigned *count)
{
    static const Symbol symbol = {.name = "nvmlDeviceGetProcessUtilization", .required = true};
    static nvmlReturn_t (*query)(nvmlDevice_t, ProcessSample *, unsigned *, unsigned long long);
    if (!query && !library_load("libnvidia-ml.so.1", &symbol, 1, &query, &(Error){0}))
        return NVML_NO_FUNCTION;
    nvmlReturn_t result = query(card, samples, count, (time(NULL) - RECENT_SECONDS) * 1000000ULL);
    if (result == NVML_NOT_FOUND)
        *count = 0;
    return result == NVML_NOT_FOUND ? NVML_OK : result;
}

/* Tells a neighbour that computes from one that only holds memory. */
static void read_process_shares(nvmlDevice_t card, const json_t *processes)
{
    AUTO_FREE ProcessSample *samples = alloc_zeroed(MOST_SAMPLES, sizeof *samples);
    unsigned count = MOST_SAMPLES;
    if (json_array_size(processes) < 2 || recent_samples(card, samples, &count) != NVML_OK)
        return;
    for (size_t i = 0; i < json_array_size(processes); i++) {
        Facts *process = json_array_get(processes, i);
        ProcessSample newest = {0};
        for (unsigned j = 0; j < count && j < MOST_SAMPLES; j++)
            if (samples[j].pid == member_number(process, "pid") &&
                samples[j].microseconds >= newest.microseconds)
                newest = samples[j];
        member_set_number(process, PROCESS_SM_PERCENT, newest.sm);
    }
}

json_t *serve_watch(__attribute__((unused)) WorkerState *worker,
                    __attribute__((unused)) const json_t *arguments, Trouble *trouble)
{
    if (!nvml_start(trouble))
        return NULL;
    unsigned count = 0;
    nvmlReturn_t result = nvml.count(&count);
    if (result != NVML_OK) {
        trouble_set(trouble, INCIDENT_DRIVER, NULL, "NVML cannot count the GPUs: %s.",
                    nvml_reason(result));
        return NULL;
    }
    json_t *cards = json_array();
    for (unsigned index = 0; index < count; index++) {
        nvmlDevice_t card;
        char uuid[96] = "";
        if (nvml.by_index(index, &card) != NVML_OK ||
            NVML_CALL(uuid, card, uuid, sizeof uuid - 1) != NVML_OK)
            continue;
        Facts *reading = json_object();
        member_set_text(reading, "uuid", uuid);
        nvml_read_state(card, reading);
        nvml_read_link(card, reading);
        nvml_read_users(card, reading);
        read_process_shares(card, fact_get(reading, FACT_PROCESSES));
        json_array_append_new(cards, reading);
    }
    return json_pack("{so}", "cards", cards);
}
