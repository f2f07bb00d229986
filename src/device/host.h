/* The machine around the GPUs. */
#pragma once

#include "device/cgroup.h"
#include "model/report.h"

/* The host's name and facts, but for its load. */
void host_describe(Report *report);

/* Counters whose difference gives the load. */
typedef struct {
    double time;
    double busy_seconds, total_seconds; /* summed over the CPUs that this process may use */
    CgroupCpu cgroup;
} HostCounters;

HostCounters host_counters(void);
/* HOST_CPU_BUSY and HOST_CPU_THROTTLED since `start`, less gpuwhy's own use of the CPUs. */
void host_record_load(Facts *host, const HostCounters *start, double own_cpu_seconds);

/* HOST_XIDS, where the kernel log can be read. */
void host_read_xids(Facts *host);
