/* What `tune` records, and its reader. The names are part of the report format. */
#pragma once

#include "model/report.h"

/* {file, language, arguments: [spec], total_threads or blocks, bytes_read, bytes_written,
 *  tolerance (if the user set one)} */
#define TUNE_SECTION "tune"

/* FIGURE_TUNE_CURVE comes once for each GPU and kernel, in the order in which the kernels were
 * named: microseconds by threads per block, with params {kernel}. Its details are {signature,
 * registers, shared_bytes, local_bytes, max_threads, wrote, written_share, sizes}, and each of the
 * sizes is {threads, blocks, outcome, message, seconds, spread, dynamic_shared_bytes,
 * resident_blocks, output, wrote, written_share, varies, mismatch: {argument, first, count,
 * largest}}. Sizes of one GPU whose outputs agree have the same number in `output`, whatever their
 * kernel.
 *
 * FIGURE_TUNE_REMATCH has the kernels at their best sizes, taking turns: microseconds by round,
 * with params {kernel} and details {threads}. */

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

#define NO_OUTPUT (-1)

/* What was asked for. Here and below, unknown numbers are NAN and texts point into the report. */
typedef struct {
    bool recorded; /* false if the report has no such section */
    const char *file;
    LIST(const char *) arguments;
    double total_threads, blocks; /* one of the two is known */
    double bytes_read, bytes_written;
} TuneSetup;

TuneSetup tune_setup_of(const Report *report);
void tune_setup_clear(TuneSetup *setup);
#define AUTO_TUNE_SETUP __attribute__((cleanup(tune_setup_clear)))

/* Where an output differs from the reference. */
typedef struct {
    int argument;
    double first, count; /* elements */
    double largest;      /* relative difference */
} OutputMismatch;

/* One kernel at one block size. */
typedef struct {
    const Facts *record; /* what it was read from */
    int threads;
    const char *outcome; /* an OUTCOME_* */
    const char *message;
    double seconds; /* NAN unless it was timed */
    double spread, blocks;
    int dynamic_shared_bytes, resident_blocks; /* 0 if unknown */
    int output;                                /* or NO_OUTPUT */
    bool wrote;
    bool varies;  /* two launches on the same input disagree */
    bool differs; /* it varies, or its output is not the reference */
    OutputMismatch mismatch;
} BlockSize;

typedef struct {
    const Measurement *curve;
    const char *name;
    int registers; /* of a thread; -1 if unknown */
    double shared_bytes, local_bytes;
    bool wrote;           /* false only if it is known to write nothing, at every size */
    double buffer_bytes;  /* its inputs plus its outputs */
    double written_share; /* of its output */
    LIST(BlockSize) sizes;
    const BlockSize *fastest;   /* whatever its output; NULL if none was timed */
    const BlockSize *best;      /* the fastest whose output is the reference, or NULL */
    const Measurement *rematch; /* its rounds at that size, or NULL */
} TunedKernel;

/* One GPU's curves: which output counts as right, and each kernel's best size. */
typedef struct {
    LIST(TunedKernel) kernels;
    /* A size with the reference output. If there is none because the commonest outputs tie, it has
     * one of those. NULL if no output is known. */
    const BlockSize *example;
    const char *example_kernel;
    bool tied;
} TuneResults;

/* The reference is an output of the first kernel that writes any: the one that most kernels, and
 * then most sizes, give. */
TuneResults tune_results_of(const Report *report, int device);
void tune_results_clear(TuneResults *results);
#define AUTO_TUNE_RESULTS __attribute__((cleanup(tune_results_clear)))
