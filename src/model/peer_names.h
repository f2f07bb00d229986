/* The measurements that the probes between GPUs record. The names are part of the report format;
 * docs/peers.md describes their params and details. */
#pragma once

#define PEER_ACCESS "peer.access"
#define PEER_READ "peer.read"
#define PEER_WRITE "peer.write"
#define PEER_COPY "peer.copy"
#define PEER_LATENCY "peer.latency"
#define PEER_HOP "peer.hop"
#define CONTENTION_TIME "contention.time"
#define BUS_BANDWIDTH "collective.bus_bandwidth"
#define STAGED_BUS_BANDWIDTH "collective.bus_bandwidth.staged"
#define HOST_TOGETHER "host.to_device.together"
#define HOST_RELAY "host.to_device.relay"

/* The probes, which are also the steps of their incidents and the topics of their insights. */
#define GROUP_PEER "peer"
#define GROUP_CONTENTION "contention"
#define GROUP_RING "ring"
#define GROUP_TOGETHER "together"

/* A GPU whose host copy is below this share of its fastest sibling's is tried through a relay. */
#define RELAY_TRIED_BELOW 0.85
