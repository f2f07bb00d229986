/* The "program" section, which `gpuwhy run` records. The names are part of the report format. */
#pragma once

#define SECTION_PROGRAM "program"

/* The section itself. It also has "command_line" and "process_name". */
#define PROGRAM_SECONDS "seconds"       /* from its start to its end, or to --report-after */
#define PROGRAM_RUNNING "still_running" /* true under --report-after */
#define PROGRAM_EXIT_STATUS "exit_status"
#define PROGRAM_SIGNAL "signal"                 /* the number of the one that ended it */
#define PROGRAM_CUDA_PROCESSES "cuda_processes" /* how many of its processes started CUDA */
#define PROGRAM_CUPTI_VERSION "cupti_version"   /* as cuptiGetVersion gives it */
#define PROGRAM_RECORDS "records"               /* kernels and copies seen */
#define PROGRAM_LOST_RECORDS "lost_records"
#define PROGRAM_TRACE_GAP "trace_gap" /* {message, advice}: why the trace is missing or partial */
#define PROGRAM_GPUS "gpus"           /* [{USE_*}], one for each GPU that it used */

/* The use of one GPU. These three follow one another and add up to PROGRAM_SECONDS. */
#define USE_STARTUP_SECONDS "startup_seconds"
#define USE_STEADY_SECONDS "steady_seconds"
#define USE_AFTER_SECONDS "after_seconds"
#define USE_DEVICE "device" /* its index in the report */

/* These four add up to USE_STEADY_SECONDS, and are absent without a trace. A moment counts once,
 * for the first of them that is under way. */
#define USE_KERNEL_SECONDS "kernel_seconds"
#define USE_COMMUNICATION_SECONDS "communication_seconds" /* NCCL's kernels */
#define USE_COPY_SECONDS "copy_seconds"
#define USE_IDLE_SECONDS "idle_seconds"

/* More about the steady part, from the trace. */
#define USE_PAGEABLE_SECONDS "pageable_seconds"     /* of the copy time: large pageable copies */
#define USE_LOCAL_COPY_SECONDS "local_copy_seconds" /* of the copy time: within the GPU */
#define USE_LAUNCHES "launches"
#define USE_LAUNCH_SECONDS "launch_seconds" /* summed lengths of all kernels but NCCL's */
#define USE_SHORT_GAPS "short_gaps"         /* idle spells up to SHORT_GAP_SECONDS */
#define USE_SHORT_GAP_SECONDS "short_gap_seconds"
#define USE_LONG_GAPS "long_gaps"
#define USE_LONG_GAP_SECONDS "long_gap_seconds"
#define USE_LONGEST_GAP_SECONDS "longest_gap_seconds"
#define USE_COPIES "copies" /* {COPY_*: {count, bytes, seconds}}, summed lengths */
#define COPY_TO_DEVICE "to_device"
#define COPY_FROM_DEVICE "from_device"
#define COPY_TO_DEVICE_PAGEABLE "to_device_pageable"
#define COPY_FROM_DEVICE_PAGEABLE "from_device_pageable"
#define COPY_SMALL "small" /* to or from the host and under SMALL_COPY_BYTES, pinned or not */
#define COPY_PEER "peer"
#define COPY_LOCAL "local" /* within the GPU, and fills */

/* The launch that follows a gap this short was already being prepared. */
#define SHORT_GAP_SECONDS 100e-6
/* Below this a copy's fixed cost outweighs its bytes, so its rate says little. */
#define SMALL_COPY_BYTES (256 * 1024)

/* Over the whole run, longest first: [{KERNEL_*}]. A name comes once for each launch shape. */
#define USE_KERNELS "kernels"
#define USE_ALL_KERNEL_SECONDS "all_kernel_seconds" /* their sum, with those left off the list */
#define KERNEL_NAME "name"
#define KERNEL_LAUNCHES "launches"
#define KERNEL_SECONDS "seconds"
#define KERNEL_BLOCKS "blocks"
#define KERNEL_THREADS "threads_per_block"
#define KERNEL_REGISTERS "registers_per_thread"
#define KERNEL_SHARED_BYTES "shared_bytes_per_block"
#define KERNEL_COMMUNICATES "communicates"

/* Means over the steady part, from NVML and /proc. */
#define USE_READINGS "readings"
#define USE_UTILIZATION "utilization_percent" /* of the whole GPU, by anyone */
#define USE_CPUS "cpus_used"                  /* by all of the program's processes */
#define USE_CPU_WAIT "cpu_wait_share"         /* of its wish for a CPU, the part spent queueing */
#define USE_DISK_WAIT "disk_wait_share"       /* of the readings: a thread was blocked on I/O */
#define USE_DISK_BYTES_PER_SECOND "disk_bytes_per_second"
#define USE_THROTTLED "cpu_throttled_share" /* of the cgroup's periods */

/* In an item of FACT_PROCESSES: the share of the steady part in which it had the GPU. */
#define PROCESS_SM_PERCENT "sm_percent"

/* Curves over x_unit "s", from the program's start. */

/* The topics of the insights drawn from it. The second has no sentences; its details are
 * {kernels: [{label, launches, blocks, threads_per_block, mean_seconds, share, occupancy}]}. */
#define TOPIC_PROGRAM "program"
#define TOPIC_KERNELS "program-kernels"
#define KERNEL_LABEL_WIDTH 38
