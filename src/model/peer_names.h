/* The measurements that the probes between GPUs record. The names are part of the report format;
 * docs/peers.md describes their params and details. */
#pragma once

/* The probes, which are also the steps of their incidents and the topics of their insights. */
#define GROUP_PEER "peer"
#define GROUP_CONTENTION "contention"
#define GROUP_RING "ring"
#define GROUP_TOGETHER "together"

/* A GPU whose host copy is below this share of its fastest sibling's is tried through a relay. */
#define RELAY_TRIED_BELOW 0.85
