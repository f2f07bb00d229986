/* What `tune` records. The names are part of the report format. */
#pragma once

/* {file, language, arguments: [spec], total_threads or blocks, bytes_read, bytes_written,
 *  tolerance (if the user set one)} */
#define TUNE_SECTION "tune"

/* One for each GPU and kernel, in the order in which the kernels were named: microseconds by
 * threads per block, with params {kernel}. Its details are {signature, registers, shared_bytes,
 * local_bytes, max_threads, wrote, written_share, sizes}, and each of the sizes is
 *   {threads, blocks, outcome, message, seconds, spread, dynamic_shared_bytes, resident_blocks,
 *    output, wrote, written_share, varies, mismatch: {argument, first, count, largest}}.
 * Sizes of one GPU whose outputs agree have the same number in `output`, whatever their kernel. */
/* The kernels at their best sizes, taking turns: microseconds by round, with params {kernel} and
 * details {threads}. */

#define OUTCOME_TIMED "timed"
#define OUTCOME_REFUSED "refused" /* the kernel cannot be launched in this shape */
#define OUTCOME_FAULT "fault"
#define OUTCOME_ENDLESS "endless"
#define OUTCOME_STRAY "stray" /* it wrote where it should not */
#define OUTCOME_NOT_RUN "not-run"

/* The topic of the insight on one kernel, whose details are {kernel, best_threads, seconds,
 * bandwidth, limit, occupancy, occupancy_limit, as_fast: [threads], sizes: [{threads, seconds,
 * bandwidth, occupancy, occupancy_limit, status}]}; status is an outcome or one of these. */
#define TUNE_TOPIC_KERNEL "tune.kernel"
#define STATUS_BEST "best"
#define STATUS_DIFFERS "differs"
#define STATUS_NO_OUTPUT "no-output"
/* The insight on all kernels of one GPU: {winner, runner_up, ratio, beyond_noise, rounds}. */
#define TUNE_TOPIC_CONTEST "tune.contest"

#define TUNE_MAX_KERNELS 6
#define TUNE_MAX_SIZES 256
/* Enough rounds for a kernel to lose one and still win beyond that chance. */
#define TUNE_LEAST_ROUNDS 13
/* Below this share of its output written, a kernel's bandwidth is overstated enough to say so. */
#define TUNE_MOSTLY_WRITTEN 0.9
