/* Says in words when each cause is reported. The numbers are the rules' own constants. */
#include "reference/thresholds.h"

#include "diagnose/thresholds.h"
#include "model/catalog.h"
#include "model/relay.h"
#include "model/sections/program.h"
#include "model/sections/ranks.h"
#include "model/sections/tune.h"

#define PERCENT(share) (100.0 * (share))
#define IN_GIB(bytes) ((bytes) / (1024.0 * MIB))

static void add_table(Text *page, const char *heading, const char *introduction)
{
    text_add(page, "\n## %s\n\n%s%s| Cause | Is reported when |\n|---|---|\n", heading,
             introduction, *introduction ? "\n\n" : "");
}

static void add_row(Text *page, CauseId cause, const char *format, ...) PRINTF_LIKE(3);

static void add_row(Text *page, CauseId cause, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *words = text_vformat(format, arguments);
    va_end(arguments);
    text_add(page, "| `%s` | %s |\n", cause_catalog[cause].id, words);
}

static void add_speeds(Text *page)
{
    add_table(page, "A card's speed",
              "Percentages are of the card's [limit](limits.md), unless the row says otherwise.");
    add_row(page, CAUSE_SLOW_MEMORY,
            "The best of read, write, copy and triad is below %g%%, or another of them is below "
            "%g%%. Before Volta and on other makers' cards the first threshold is %g%%, and for "
            "another tool's copy it is %g%%.",
            PERCENT(MEMORY_FLOOR), PERCENT(MEMORY_FLOOR * MEMORY_LESSER_SHARE),
            PERCENT(MEMORY_FLOOR_OTHER), PERCENT(MEMORY_FLOOR_PASTED));
    add_row(page, CAUSE_SLOW_COMPUTE,
            "fp32 is below %g%% (%g%% on Kepler and other makers' cards), fp64 below %g%% (%g%% on "
            "other makers' cards), or tensor below %g%%. A sustained load that ends below %g%% of "
            "its starting speed counts too.",
            PERCENT(FP32_FLOOR), PERCENT(FP32_FLOOR_OTHER), PERCENT(FP64_FLOOR),
            PERCENT(FP64_FLOOR_OTHER), PERCENT(TENSOR_FLOOR), PERCENT(SUSTAINED_FLOOR));
    add_row(page, CAUSE_SLOW_HOST_COPY,
            "Pinned copies are below %g%% up to PCIe Gen3, %g%% on Gen4, %g%% from Gen5 on, or "
            "%g%% on other links and other makers' cards. A good host reaches %g%% (%g%% from Gen5 "
            "on). Above %g%%, a slowdown is mild and [may be only a "
            "note](limits.md#slow-copies-note-or-warning). If the link is not known, a copy is "
            "slow below %g GB/s, or below %g%% of the other direction.",
            PERCENT(COPY_FLOOR_GEN3), PERCENT(COPY_FLOOR_GEN4), PERCENT(COPY_FLOOR_GEN5),
            PERCENT(COPY_FLOOR_OTHER), PERCENT(COPY_GOOD), PERCENT(COPY_GOOD_GEN5),
            PERCENT(COPY_DRIFT_FLOOR), COPY_FLOOR_ANY_CARD, PERCENT(COPY_DIRECTION_FLOOR));
    add_row(page, CAUSE_SLOW_LAUNCH,
            "A queued launch takes over %g us, or over %g us if a possible cause was found. "
            "Through OpenCL or WSL, both are %g times as high.",
            LAUNCH_SLOW_US, LAUNCH_SUSPECT_US, LAUNCH_INDIRECT_FACTOR);
    add_row(page, CAUSE_SLOW_SIBLING,
            "Compared with the median of the machine's GPUs of that model, memory is below %g%%, "
            "fp32 below %g%%, a burn's arithmetic below %g%%, pinned copies below %g%% or "
            "pageable copies below %g%%. For pasted "
            "output no threshold is above %g%%.",
            PERCENT(SIBLING_MEMORY_FLOOR), PERCENT(SIBLING_COMPUTE_FLOOR),
            PERCENT(BURN_SIBLING_FLOOR), PERCENT(SIBLING_COPY_FLOOR),
            PERCENT(SIBLING_PAGEABLE_FLOOR), PERCENT(SIBLING_PASTED_FLOOR));
    text_add(page,
             "\nThese thresholds are lowered for what is normal: %g%% for ECC on GDDR memory, a "
             "GeForce's lower memory clock in P2, %g us to start a transfer, %g%% for a host copy "
             "made by a kernel, a clock of down to %g%% of the rated one, and the clock that the "
             "default power cap or a laptop's firmware allows.\n",
             PERCENT(1 - ECC_LEAVES), TRANSFER_START_SECONDS * 1e6, PERCENT(1 - COPY_KERNEL_LEAVES),
             PERCENT(CLOCK_FLOOR));
}

static void add_state(Text *page)
{
    add_table(page, "A card's state", "");
    add_row(page, CAUSE_SHARED_GPU,
            "Other processes take more than %g%% of the GPU's time (%g%% with a desktop), or hold "
            "%g%% of its memory. In pasted output and with `--passive`, one process is taken to be "
            "yours, and two with %g GiB each on a busy GPU are a warning.",
            PERCENT(TIME_LOST_LIMIT), PERCENT(TIME_LOST_LIMIT_DESKTOP), PERCENT(MEMORY_HELD_LIMIT),
            IN_GIB(WORKING_PROCESS_BYTES));
    add_row(page, CAUSE_POWER_LIMIT,
            "The limit is below %g%% of the default. If no default is shown, the model's usual "
            "limit takes its place (%g%% of it on a GeForce), or %g%% of another such card's. The "
            "default cap itself counts only if it holds the clock below %g%% of the rated one.",
            PERCENT(SETTING_FLOOR), PERCENT(BOARD_POWER_FLOOR), PERCENT(SIBLING_POWER_FLOOR),
            PERCENT(CLOCK_FLOOR_AT_POWER_CAP));
    add_row(page, CAUSE_CLOCK_LIMIT,
            "The clock is below %g%% of the rated one under gpuwhy's load, or %g%% under another "
            "program's. If no rated clock is known, it is below %g%% of the highest.",
            PERCENT(CLOCK_FLOOR), PERCENT(CLOCK_FLOOR_UNKNOWN_LOAD),
            PERCENT(CLOCK_FLOOR_OF_HIGHEST));
    add_row(page, CAUSE_THERMAL_SLOWDOWN,
            "The driver says so. Where it gives no reasons, the card is at its own slowdown "
            "temperature, or an NVIDIA card is at %d C (a note from %d C). Past slowdowns, from "
            "heat or the power brake, are a note once they add up to %d s.",
            HOT_C, WARM_C, THROTTLE_HISTORY_SECONDS);
    add_row(page, CAUSE_PHANTOM_LOAD,
            "The GPU is at least %d%% busy, with no process and under %g MiB in use.",
            PHANTOM_PERCENT, NO_CONTEXT_BYTES / MIB);
    add_row(
        page, CAUSE_HOST_BOUND,
        "A job holds memory and keeps the GPU at most %d%% busy. A job is taken to hold at least "
        "%g GiB if a compute process is listed, and otherwise %g GiB more than a desktop holds.",
        STARVED_PERCENT, IN_GIB(WORKING_PROCESS_BYTES), IN_GIB(UNLISTED_JOB_BYTES));
}

static void add_errors(Text *page)
{
    add_table(page, "Error counters",
              "These are the thresholds for a warning. A total in brackets counts where [no rate "
              "is known](errors.md#counters).");
    add_row(page, CAUSE_NVLINK_ERRORS,
            "One link has %g CRC errors a second (%d), %g replay a minute (%d), or %g recovery an "
            "hour (%d). On Blackwell, effective and symbol errors count as replays do, and the bit "
            "error rate may not exceed %g.",
            NVLINK_CRC_ERRORS_PER_SECOND, NVLINK_MANY_CRC_ERRORS, NVLINK_ERRORS_PER_SECOND * 60,
            NVLINK_MANY_ERRORS, NVLINK_RECOVERIES_PER_SECOND * 3600, NVLINK_MANY_RECOVERIES,
            NVLINK_BIT_ERROR_RATE);
    add_row(page, CAUSE_PCIE_ERRORS,
            "There are %g replays or corrected AER errors a minute (%d), or %d replays during "
            "gpuwhy's copies.",
            PCIE_ERRORS_PER_SECOND * 60, PCIE_ERRORS_WARNING, PCIE_ERRORS_IN_COPY);
    add_row(page, CAUSE_MEMORY_ERRORS, "ECC corrects %g error a second (%d).",
            ECC_CORRECTED_PER_SECOND, ECC_CORRECTED_WARNING);
}

static void add_network(Text *page)
{
    add_table(page, "Network ports and the host's limits",
              "[Network ports](ports.md) says when each is a warning, and when only a note.");
    add_row(
        page, CAUSE_NIC_PROBLEM,
        "A port is down or slow while %d times as many of its kind are fine, or InfiniBand runs "
        "at only %d Gb/s. It is also reported if its link drops %g times a day, recovers %g time "
        "an hour, "
        "or has a bit error rate of %g. Where no rate is known, the limits are %d drops, %d "
        "recoveries and %d errors. "
        "Its PCIe errors count as a GPU's do. "
        "Ethernet below %d Gb/s is passed over, and below %d Gb/s gives only notes.",
        SOUND_PORTS_PER_ODD, SLOWEST_INFINIBAND_GBPS, PORT_DROPS_PER_SECOND * 86400,
        PORT_RECOVERIES_PER_SECOND * 3600, PORT_BIT_ERROR_RATE, PORT_MANY_DROPS,
        PORT_MANY_RECOVERIES, PORT_MANY_ERRORS, LEAST_ROCE_GBPS, LEAST_GPU_ROCE_GBPS);
    add_row(
        page, CAUSE_NO_GPUDIRECT_RDMA,
        "The kernel does not offer it. The network is taken to serve several GPUs if it has a card "
        "for every %d of them, and at least %d cards for InfiniBand or %d for RoCE.",
        MOST_GPUS_PER_CARD, LEAST_INFINIBAND_CARDS, LEAST_ROCE_CARDS);
    add_row(page, CAUSE_HOST_LIMIT,
            "`/dev/shm` has under %g MiB free for each of several GPUs (a note if it is smaller "
            "than %g GiB), or a job may lock under %g GiB on a host with an active port.",
            NCCL_SHM_BYTES_PER_GPU / MIB, IN_GIB(ENOUGH_SHM_BYTES), IN_GIB(ENOUGH_LOCKED_BYTES));
}

static void add_jobs(Text *page)
{
    add_table(page, "A job", "Percentages are of the steady part of the run.");
    add_row(
        page, CAUSE_HOST_BOUND,
        "%g%% goes to gaps of over %g us between kernels. A single long pause is a note. So is a "
        "thread that only sleeps, unless the job trains or its other threads keep %g CPUs busy.",
        PERCENT(PROGRAM_WAIT_SHARE), SHORT_GAP_SECONDS * 1e6, PROGRAM_COMPUTING_CPUS);
    add_row(page, CAUSE_LAUNCH_BOUND, "%g%% goes to shorter gaps.", PERCENT(PROGRAM_WAIT_SHARE));
    add_row(page, CAUSE_PAGEABLE_MEMORY, "Pinning would save %g%%.",
            PERCENT(PROGRAM_PINNING_SHARE));
    add_row(page, CAUSE_COPY_BOUND,
            "%g%% would go to copies that no kernel overlaps, even if they were pinned.",
            PERCENT(PROGRAM_TRANSFER_SHARE));
    add_row(page, CAUSE_COMMUNICATION_BOUND, "%g%% goes to NCCL's kernels alone.",
            PERCENT(PROGRAM_TRANSFER_SHARE));
    add_row(page, CAUSE_SMALL_GRID,
            "%g%% could be saved in kernels that cover at most %g%% of the SMs.",
            PERCENT(PROGRAM_SHAPE_SHARE), PERCENT(PROGRAM_SMALL_GRID_SHARE));
    add_row(page, CAUSE_LOW_OCCUPANCY,
            "%g%% could be saved in kernels with under %g%% occupancy. Kernels with %d registers "
            "or %d bytes of shared memory per thread are taken to be tiled on purpose.",
            PERCENT(PROGRAM_SHAPE_SHARE), PERCENT(PROGRAM_LOW_OCCUPANCY), PROGRAM_TILED_REGISTERS,
            PROGRAM_TILED_SHARED_BYTES);
    add_row(page, CAUSE_STRAGGLER,
            "Up to half of the ranks cost the others %g%% of a step, or %g%% if a different rank "
            "is late each time.",
            PERCENT(JOB_STALL_SHARE), PERCENT(RANKS_IN_TURNS_SHARE));
    add_row(page, CAUSE_COLLECTIVE_HANG,
            "A rank waits while its GPU finishes nothing for %g s and %d steps. For `watch`, the "
            "GPU is %d%% busy at under %g%% of its power limit, with no memory traffic.",
            HANG_LEAST_SECONDS, HANG_STEPS, WATCH_SPINNING_PERCENT,
            PERCENT(PROGRAM_LOW_POWER_SHARE));
    text_add(
        page,
        "\nA [cause in a job's steps](jobs.md) is a note if its fix would save %g%% of a step. It "
        "is a warning from %g%% for loading, saving, garbage collection, compiling and memory, "
        "from %g%% for a small batch, and from %g%% for the others. Any model that is not compiled "
        "has some chains of element-wise kernels, so `unfused-kernels` needs %g%% for a note and "
        "%g%% for a warning. Strided copies count as `memory-layout` from %g%% of the kernels' "
        "time. The code is not judged if over %g%% of the trace was lost.\n",
        PERCENT(JOB_NOTE_SHARE), PERCENT(JOB_STALL_SHARE), PERCENT(PROGRAM_WAIT_SHARE),
        PERCENT(JOB_WASTE_SHARE), PERCENT(JOB_FUSION_NOTE_SHARE), PERCENT(JOB_FUSION_SHARE),
        PERCENT(JOB_TRANSPOSING_SHARE), PERCENT(PROGRAM_MOST_LOST_SHARE));
    text_add(
        page,
        "\n`watch` calls a job starved if its GPU runs kernels at most %g%% of the time, or "
        "if a stall that it can name takes %g%%. It calls a GPU well used if the tensor cores "
        "are active %.0f%% of the time, or the fp32 units, fp64 units or memory %g%% (memory "
        "%g%% for a model). Without those counters, a busy GPU that draws under %g%% of its "
        "power limit is wasteful. A job that is under %g minutes old may still be starting up.\n",
        PERCENT(1 - PROGRAM_WAIT_SHARE), PERCENT(JOB_STALL_SHARE), PERCENT(WATCH_TENSOR_ACTIVITY),
        PERCENT(JOB_BOUND_ACTIVITY), PERCENT(WATCH_FULL_MEMORY_ACTIVITY),
        PERCENT(PROGRAM_LOW_POWER_SHARE), WATCH_YOUNG_SECONDS / 60);
}

static void add_kernels(Text *page)
{
    add_table(page, "A kernel, in `tune`", "");
    add_row(page, CAUSE_UNCOALESCED_ACCESS,
            "An access touches %g times the sectors that it needs, and at least %g too many.",
            TUNE_WASTEFUL_RATIO, TUNE_LEAST_EXTRA_SECTORS);
    add_row(page, CAUSE_BANK_CONFLICTS, "An access takes %g times the passes that it needs.",
            TUNE_WASTEFUL_RATIO);
    add_row(
        page, CAUSE_REGISTER_SPILLS,
        "The kernel is %g%% faster without its bounds on registers. Where that cannot be timed, "
        "it spills %d bytes a thread.",
        PERCENT(TUNE_CLEAR_GAIN), TUNE_MANY_SPILLED_BYTES);
    add_row(page, CAUSE_KERNEL_BAD_OUTPUT,
            "The kernel fails at some sizes, and at the rest writes under %g%% of its output, or "
            "changes under %g%% of it in place.",
            PERCENT(TUNE_MOSTLY_UNWRITTEN), PERCENT(TUNE_HARDLY_CHANGED));
    text_add(
        page,
        "\nA wasteful access is a note if it is estimated to take %g%% of the kernel's time, and "
        "a warning from %g%%.\n",
        PERCENT(TUNE_NOTABLE_WASTE), PERCENT(TUNE_COSTLY_WASTE));
}

static void add_links(Text *page)
{
    add_table(page, "Between GPUs", "");
    add_row(page, CAUSE_SLOW_PEER_PATH,
            "A pair is below %g%% of what its NVLinks should carry, or %g%% of its PCIe rate "
            "through a switch whose links were read. On other paths the threshold is %g%% of the "
            "cards' PCIe rate, %g%% without peer access, and %g GB/s for unknown cards. A pair is "
            "also slow below %g%% of the same copy through host memory, below %g%% of comparable "
            "pairs, or with a pasted latency of over %d us.",
            PERCENT(PEER_NVLINK_SHARE), PERCENT(PEER_SWITCH_SHARE), PERCENT(PEER_PCIE_SHARE),
            PERCENT(PEER_STAGED_SHARE), PEER_FLOOR, PERCENT(PEER_AGAINST_STAGED_SHARE),
            PERCENT(PEER_SIBLING_SHARE), PEER_STALL_US);
    add_row(page, CAUSE_SLOW_COLLECTIVE,
            "A pasted result is below %g%% of the NVLinks' rate, %g%% of the PCIe rate (%g%% for "
            "two GPUs), %g GB/s if neither is known, or %g%% of the run's own peak. Smaller sizes "
            "and collectives made of sends get more room, and sizes under %g MiB are not judged.",
            PERCENT(COLLECTIVE_NVLINK_SHARE), PERCENT(COLLECTIVE_PCIE_SHARE),
            PERCENT(COLLECTIVE_PCIE_PAIR_SHARE), COLLECTIVE_FLOOR, PERCENT(COLLECTIVE_PEAK_SHARE),
            COLLECTIVE_LEAST_BYTES / MIB);
    add_row(page, CAUSE_SLOW_COLLECTIVE,
            "When gpuwhy runs NCCL, the same holds, or NCCL is below %g%% of gpuwhy's own ring or "
            "of MPI. "
            "NCCL is blamed rather than the links if it is below %g%% of that.",
            PERCENT(NCCL_OWN_SHARE), PERCENT(NCCL_BEHIND_SHARE));
    add_row(page, CAUSE_LINK_CONTENTION,
            "Reading all at once takes over %g times as long as alone (%g if the reads share no "
            "link). It is a note up to %g times what the shared links predict, or if a path passes "
            "a CPU or is not known. Beyond that it is a warning, and so is an NVLink pair that "
            "takes over %g times as long in both directions at once.",
            TWO_WAY_USUAL_COST, TWO_WAY_WORST_COST, TWO_WAY_WORST_COST, TWO_WAY_WORST_COST);
    add_row(page, CAUSE_SLOW_NETWORK,
            "Two MPI ranks are below %g%% of the good pairs' bandwidth (%g%% within one server), "
            "or their latency is over %g times as long and %g us longer. If ranks share CPUs, the "
            "thresholds are %g%% and %g us. A pasted `ib_write_bw` is slow below %g%% of the "
            "port's rate, or %d Gb/s if no port is shown.",
            PERCENT(NETWORK_BANDWIDTH_SHARE), PERCENT(NETWORK_LOCAL_BANDWIDTH_SHARE),
            NETWORK_LATENCY_FACTOR, NETWORK_LATENCY_SLACK_US,
            PERCENT(NETWORK_CROWDED_BANDWIDTH_SHARE), NETWORK_CROWDED_LATENCY_SLACK_US,
            PERCENT(RDMA_FLOOR), RDMA_FLOOR_GBPS);
    text_add(page,
             "\nA GPU whose uploads are below %g%% of another's is tried with that GPU as a relay. "
             "The relay is advised if it gains %g%%.\n",
             PERCENT(RELAY_TRIED_BELOW), PERCENT(RELAY_MUST_GAIN - 1));
}

static void add_comparisons(Text *page)
{
    add_table(page, "Across reports", "");
    add_row(page, CAUSE_SLOW_SERVER,
            "A GPU is slower than [comparable ones](comparing.md#a-fleet) by a margin: %g%% for "
            "memory, %g%% for fp32 and fp64, %g%% for tensor, %g%% for pinned copies and traffic "
            "between GPUs, and %g%% for pageable copies and launches. If the fleet varies a lot, "
            "the margin grows to %g standard deviations, but at most %g times.",
            PERCENT(FLEET_MEMORY_MARGIN), PERCENT(FLEET_COMPUTE_MARGIN),
            PERCENT(FLEET_TENSOR_MARGIN), PERCENT(FLEET_LINK_MARGIN), PERCENT(FLEET_HOST_MARGIN),
            FLEET_NOISE_SIGMAS, FLEET_NOISE_MAX_WIDENING);
    add_row(page, CAUSE_VERSION_PATTERN,
            "At least %g%% of the servers with one driver, VBIOS or kernel are slow, at most %g%% "
            "of the rest are, and Fisher's exact test gives at most %g.",
            PERCENT(PATTERN_VERSION_SLOW_SHARE), PERCENT(PATTERN_REST_SLOW_SHARE),
            PATTERN_VERSION_CHANCE);
    add_row(page, CAUSE_POSITION_PATTERN,
            "One GPU index is slow on over %g%% of the servers, under %g%% of the other GPUs are, "
            "and the chance of a coincidence is at most %g.",
            PERCENT(PATTERN_POSITION_SLOW_SHARE), PERCENT(PATTERN_REST_SLOW_SHARE),
            PATTERN_POSITION_CHANCE);
    add_row(page, CAUSE_REGRESSION,
            "A figure fell by the margin of `slow-server`, and by %g times the spread of the "
            "measurements. A program's step grew by %g%%, and by more than its spread explains. "
            "Without steps, its steady part grew by %g%% and %g ms.",
            REGRESSION_SPREADS, PERCENT(REGRESSION_PROGRAM_GROWTH),
            PERCENT(REGRESSION_PROGRAM_GROWTH), REGRESSION_PROGRAM_SECONDS * 1e3);
}

static void add_logs(Text *page)
{
    add_table(page, "Readings over time, in a pasted log", "");
    add_row(page, CAUSE_THERMAL_SLOWDOWN,
            "At %d C or more, the clock or the rate falls by %g%%, and the power falls too if it "
            "is shown. A rate need fall only %g%% if another card of that model is %d C cooler.",
            THROTTLING_C, PERCENT(2 * HOT_FALL), PERCENT(HOT_FALL), HOTTER_THAN_LIKE_C);
    add_row(page, CAUSE_CLOCK_LIMIT,
            "The clock falls by %g%% along with the power, or is that far below the clock of such "
            "cards that draw more.",
            PERCENT(LARGE_FALL));
    add_row(page, CAUSE_SLOW_COMPUTE,
            "gpu-burn's rate falls by %g%%, or is below %g%% of the card's fp32 limit.",
            PERCENT(LARGE_FALL), PERCENT(BURN_FLOOR));
    add_row(page, CAUSE_SLOW_SIBLING,
            "gpu-burn's rate is below %g%% of that of the other cards of that model.",
            PERCENT(BURN_SIBLING_FLOOR));
    add_row(page, CAUSE_HOST_BOUND,
            "Work comes in bursts and averages under %d%%, or a job holds memory and averages at "
            "most %d%%. It is a warning from %d readings.",
            PROGRAM_LOW_UTILIZATION, STARVED_PERCENT, PROGRAM_LEAST_READINGS);
    text_add(page, "\nA test of `dcgmi diag` that misses its target by under %g%% is a note.\n",
             PERCENT(1 - NEAR_TARGET));
}

void write_thresholds_page(Text *page)
{
    text_add(page,
             "# Thresholds\n\n<!-- Written by `make docs` from the program's constants. "
             "-->\n\nThis page says when a [cause](causes.md) is reported. "
             "`src/diagnose/thresholds` gives the reason for each number, and holds some more.\n");
    add_speeds(page);
    add_state(page);
    add_errors(page);
    add_network(page);
    add_jobs(page);
    add_kernels(page);
    add_links(page);
    add_comparisons(page);
    add_logs(page);
}
