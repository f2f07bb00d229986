/* The links of a simulated machine. Each direction of a link is a wire with a capacity that the
 * transfers on it share. This model takes nothing from src/hardware, which it is there to test. */
#pragma once

#include "sim/machine.h"

typedef enum { BY_COPY_ENGINE, BY_KERNEL_STORES, BY_KERNEL_LOADS } Engine;

#define FLOW_MAX_USES 48

/* The wires that a transfer uses, each with the bytes on it for a byte of data. */
typedef struct {
    struct {
        int wire;
        double weight;
    } uses[FLOW_MAX_USES];
    size_t count;
    double rate; /* GB/s, once shared */
} Flow;
typedef LIST(Flow) Flows;

/* Each extends the flow, so that a staged or relayed transfer is one flow. */
void flow_between(Flow *flow, const SimCard *from, const SimCard *to, Engine engine);
void flow_with_host(Flow *flow, const SimCard *card, bool to_card);
/* Holds the card's uploads to this share of its link, while leaving the link free for others. */
void flow_cap(Flow *flow, const SimCard *card, double share);

/* Raises all rates together; a flow stops rising when one of its wires is full. */
void flows_share(Flows *flows);
/* Seconds for a GB of this flow's data, if every flow moves as much. */
double flows_lockstep_seconds(const Flows *flows, const Flow *flow);

bool fabric_gives_access(const SimCard *a, const SimCard *b);
double fabric_latency_seconds(const SimCard *from, const SimCard *to);
/* The card's FACT_NVLINKS. */
json_t *fabric_nvlinks(const SimCard *card);
/* The link above a switch. */
double switch_uplink_rate(const json_t *bridge);
