/* Running probes, from the parent's side. */
#pragma once

#include "source/probe/probe.h"
#include "worker/session.h"

/* Runs the probe on the open GPUs among `devices`, or on all of them for NULL. A probe on a
 * group takes them all, and does nothing with fewer than two. */
void probe_dispatch(Session *session, ProbeId probe, Effort effort, const Indices *devices);
/* Holds the sustained load on all open GPUs at once. */
void probe_dispatch_sustained(Session *session, double seconds);
