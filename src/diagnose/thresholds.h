/* Every line between healthy and not, with its reason. Shares run from 0 to 1. */
#pragma once

/* Memory, as a share of the limit. The best streaming kernel reaches 0.85 to 0.97 from Volta on;
 * older cards and other makers' reach 0.7 to 0.85. */
#define MEMORY_USUAL 0.92
#define MEMORY_FLOOR 0.75
#define MEMORY_USUAL_OTHER 0.8
#define MEMORY_FLOOR_OTHER 0.6
/* Other tools time a driver's copy on a cold card: a healthy P100 shows 0.61. */
#define MEMORY_USUAL_PASTED 0.75
#define MEMORY_FLOOR_PASTED 0.45
/* GDDR keeps its check bits among the data. */
#define ECC_LEAVES 0.875
/* A GeForce computes in P2, whose memory clock is as low as 0.86 of the rated one. */
#define MEMORY_CLOCK_FLOOR 0.8
/* Starting and draining one transfer takes about 6 us, which a small buffer cannot hide. */
#define TRANSFER_START_SECONDS 8e-6
/* A figure that its small buffer holds below this says nothing about the card. */
#define SIZE_LEAVES_FLOOR 0.3

/* Arithmetic, as a share of the limit. Kepler's and other makers' lanes are hard to keep busy. */
#define FP32_USUAL 0.98
#define FP32_FLOOR 0.85
#define FP32_USUAL_OTHER 0.75
#define FP32_FLOOR_OTHER 0.45
#define FP64_USUAL 0.9
#define FP64_FLOOR 0.6
/* Tensor work runs into the power cap of a healthy card. */
#define TENSOR_USUAL 0.7
#define TENSOR_FLOOR 0.35
/* The end of a sustained load against its start, where the power cap is not the reason. */
#define SUSTAINED_FLOOR 0.7

/* Pinned copies, as a share of the link. Good hosts reach 0.76 to 0.86 up to Gen4, and 0.87 to
 * 0.91 on Gen5; the floors are close to one large cloud's pass marks. */
#define COPY_USUAL 0.82
#define COPY_FLOOR_GEN3 0.62
#define COPY_FLOOR_GEN4 0.66
#define COPY_USUAL_GEN5 0.88
#define COPY_FLOOR_GEN5 0.75
/* NVLink-C2C gives 0.65 to 0.84, and OpenCL drivers differ in how they pin. */
#define COPY_USUAL_OTHER 0.75
#define COPY_FLOOR_OTHER 0.5
/* A kernel that copies across the link trails the copy engine by about a tenth. */
#define COPY_KERNEL_LEAVES 0.9
/* Where the link is not known. Healthy hosts differ by up to a quarter between the directions, and
 * 2 GB/s is less than Gen3 x4 or Gen1 x16 gives. Smaller buffers are bound by latency. */
#define COPY_DIRECTION_FLOOR 0.7
#define COPY_FLOOR_ANY_CARD 2.0
#define COPY_LEAST_BYTES (8.0 * 1024 * 1024)
/* A cost that is worth acting on: far against near memory, and pageable against pinned. */
#define FAR_NUMA_FLOOR 0.85
#define PAGEABLE_FLOOR 0.67

/* A queued launch takes 2 to 5 us through CUDA on Linux, and up to 15 through OpenCL, WSL or a
 * hypervisor's driver. With a suspect at hand, a smaller excess counts. */
#define LAUNCH_USUAL_US 4.0
#define LAUNCH_SUSPECT_US 7.0
#define LAUNCH_SLOW_US 20.0
#define LAUNCH_INDIRECT_FACTOR 3.0

/* Against the median of like cards. Memory is alike to 2%; clocks and hosts vary more, and other
 * tools' single runs more still. */
#define SIBLING_MEMORY_FLOOR 0.9
#define SIBLING_COMPUTE_FLOOR 0.85
#define SIBLING_COPY_FLOOR 0.8
#define SIBLING_PAGEABLE_FLOOR 0.55
#define SIBLING_PASTED_FLOOR 0.6

/* Time lost to others. Alone it is 0, a compositor takes a few percent, a busy process half. */
#define TIME_LOST_LIMIT 0.05
#define TIME_LOST_LIMIT_DESKTOP 0.25
#define SMS_USABLE_FLOOR 0.9
#define MEMORY_HELD_LIMIT 0.85
/* Utilization: some work runs on the GPU; and work keeps it busy nearly all the time. */
#define IN_USE_PERCENT 10
#define SATURATED_PERCENT 80
/* A context alone holds up to about 600 MiB; a process with more has work on the GPU. */
#define WORKING_PROCESS_BYTES (1024.0 * 1024 * 1024)

/* The SM clock under load, as a share of the rated one. */
#define CLOCK_FLOOR 0.85
/* Someone else's load is of unknown weight, so only a far lower clock counts. */
#define CLOCK_FLOOR_UNKNOWN_LOAD 0.55
/* The default power cap may take a card down to its base clock: 0.37 of the boost on a T4. */
#define CLOCK_FLOOR_AT_POWER_CAP 0.3
/* Of the highest clock. Resting clocks are 0.07 to 0.19 of it; a laptop at its cap keeps 0.3. */
#define CLOCK_FLOOR_OF_HIGHEST 0.2
/* Power limits with no default to hold them against. A GeForce board may come with a little less
 * than the reference design, and boards of one model differ by up to a quarter. */
#define BOARD_POWER_FLOOR 0.9
#define SIBLING_POWER_FLOOR 0.7
/* A GPU that computes is in P0 or, if it is a GeForce, P2. */
#define COMPUTE_PSTATE 2
#define RESTING_PSTATE 8
/* Up to this default limit, plain arithmetic is enough to reach the cap. */
#define TIGHT_POWER_W 165
/* A setting against its default, and a draw against its limit. */
#define SETTING_FLOOR 0.97
#define AT_POWER_CAP 0.9
/* Reasons flicker while the clock changes, so one must hold in this share of the readings. */
#define THROTTLE_SHARE 0.2
/* Time slowed since the driver loaded that is worth a note. */
#define THROTTLE_HISTORY_SECONDS 60
/* NVIDIA's cards slow down at 83 to 90 C. Below COOL_C an idle card's thermal flag is spurious. */
#define HOT_C 90
#define WARM_C 84
#define COOL_C 65

/* Single corrected errors are normal. A card can retire 64 pages. */
#define ECC_CORRECTED_NOTE 100
#define ECC_CORRECTED_WARNING 100000
#define PAGES_RETIRED_LIMIT 60
/* A sound link replays a few packets when it retrains, and none during a copy. */
#define PCIE_ERRORS_IN_COPY 8
#define PCIE_ERRORS_NOTE 100
#define PCIE_ERRORS_WARNING 10000

/* Others' use of the allowed CPUs, and the launching thread's wait for one. */
#define CPU_FULL 0.9
#define CPU_BUSY 0.5
#define CPU_WAIT_LIMIT 0.2
#define CPU_THROTTLED_LIMIT 0.1

/* A cause that leaves more than this of the speed explains nothing. */
#define LEAVES_NEGLIGIBLE 0.97
/* From this share of a shortfall on, the rest is within the noise. */
#define EXPLAINS_ALL 0.85

/* --- Thresholds for the links between GPUs. */

/* Smaller transfers are bound by latency, not by the link. */
#define PEER_LEAST_BYTES (8.0 * MIB)
/* Of the expected copy rate over NVLink. Kernels reach 0.85 of it; half the links give 0.5. */
#define PEER_NVLINK_SHARE 0.6
/* Of the PCIe rate, below a switch whose links were read. Healthy pairs reach 0.65 to 0.85. */
#define PEER_SWITCH_SHARE 0.5
/* Of the card's PCIe rate elsewhere. A x8 slot or an older host gives 0.33 to 0.4 and is common by
 * design; a x4 slot gives 0.21. */
#define PEER_PCIE_SHARE 0.3
/* The same through host memory, where healthy GPUs that share an uplink come down to 0.25. */
#define PEER_STAGED_SHARE 0.22
/* Of the planning figure between sockets, which is a rough one. */
#define PEER_SOCKET_SHARE 0.5
/* GB/s, for cards that are not known: Gen2 x16 and Gen3 x8 both give 5 or more. */
#define PEER_FLOOR 4.0
/* With both directions busy, healthy PCIe hosts keep this much of the one-way rate in each. */
#define PEER_BOTH_WAYS_SHARE 0.65
/* Of the same copy through host memory. Healthy peer access through a CPU gives 0.8 or more. */
#define PEER_AGAINST_STAGED_SHARE 0.65
/* Of what like GPUs or paths reach. A far socket can cost 0.4; half the lanes cost 0.5. */
#define PEER_SIBLING_SHARE 0.55
/* With no topology, pairs count as alike if this share of them lies this close to their median. */
#define PEER_UNIFORM_SHARE 0.9
#define PEER_UNIFORM_SPREAD 0.2
/* A GPU is blamed when more than this share of its pairs is slow. It is not all of them, since a
 * pair joined by an NVLink bridge may still be fast. */
#define PEER_BLAME_SHARE 0.7
/* GB/s on the slowest NVLink made, for links whose rate is not known. */
#define SLOWEST_NVLINK_RATE 14.06
/* On a four-GPU board with no switches each GPU divides its links among this many peers. */
#define BOARD_PEERS 3
/* Of all its NVLinks' rate, the least that a copy gets on a larger board, which has switches. */
#define SWITCHED_BOARD_SHARE 0.75
/* GB/s, as on Gen3 x16. Unknown GPUs that agree on less may all be slow alike. */
#define PEER_SOUND_RATE 10.0

/* Microseconds for a small copy: twenty times what the slowest route through host memory takes. */
#define PEER_STALL_US 1000

/* A collective comes near its final rate at the first size, and reaches it at the second. */
#define COLLECTIVE_LEAST_BYTES (32.0 * MIB)
#define COLLECTIVE_FULL_BYTES (256.0 * MIB)
/* Of the NVLinks' rate. NCCL's rings reach 0.78 or more at full size, and 0.45 at the least. */
#define COLLECTIVE_NVLINK_SHARE 0.5
#define COLLECTIVE_SMALL_SHARE 0.6
/* Collectives made of sends and receives use fewer channels than rings do. */
#define COLLECTIVE_POINT_TO_POINT_SHARE 0.5
/* Of the PCIe rate. Through host memory many healthy GPUs get little more than the first figure;
 * only from the last on does the result show that the links are sound. */
#define COLLECTIVE_PCIE_SHARE 0.1
#define COLLECTIVE_PCIE_PAIR_SHARE 0.15
#define COLLECTIVE_PCIE_SOUND_SHARE 0.3
/* Of the run's own peak. Outgrowing the CPU's cache can cost a route through host memory half. */
#define COLLECTIVE_PEAK_SHARE 0.3
/* GB/s: any one machine with x16 slots does better. */
#define COLLECTIVE_FLOOR 2.0
/* GB/s between servers with NVLink boards, which come with at least 100 Gb/s: half of that. */
#define COLLECTIVE_CLUSTER_FLOOR 6.0
/* Of the prediction, for gpuwhy's own ring, which waits for the host between its steps. */
#define COLLECTIVE_OWN_SHARE 0.4
#define COLLECTIVE_OWN_STAGED_SHARE 0.15

/* Errors on one NVLink since the driver loaded. Healthy links count a few while they train. */
#define NVLINK_MANY_RECOVERIES 5
#define NVLINK_MANY_REPLAYS 100
#define NVLINK_MANY_CRC_ERRORS 1000

/* Of its rate alone, below which a GPU that copies beside the others is sharing something. */
#define UPLINK_TOGETHER_SHARE 0.75
/* Of one GPU's own link: half the lanes or a generation less is not how switches are fitted. */
#define UPLINK_NARROW_SHARE 0.6

/* --- Thresholds for traffic between GPUs that runs at the same time. */

/* Traffic both ways at once takes up to 1.17 times as long on healthy NVLinks, since requests and
 * acknowledgements travel against the other GPU's data. */
#define TWO_WAY_USUAL_COST 1.25
/* No healthy link is known to lose this much; the worst seen, on PCIe, is 1.41 times. */
#define TWO_WAY_WORST_COST 1.5
/* The model of a kernel's read over NVLink: 128 B of data cost a 16 B header, and the request that
 * travels the other way costs 16 B more. */
#define TWO_WAY_READ_MODEL (160.0 / 144.0)

/* Two times or rates that differ by less than this are called the same. */
#define PEERS_SAME_WITHIN 1.05
/* A relay takes a sibling's link and memory, so it must win by more than noise to be advised. */
#define RELAY_MUST_GAIN 1.15

/* --- Where the studies' sentences change. None of these raises an alarm. */

/* Within this share of the best, more parallelism is not worth having. */
#define STUDY_SATURATED_SHARE 0.90
/* Two speeds closer than this are called alike: repeats differ by a few percent. */
#define STUDY_ALIKE_SHARE 0.05
/* A timer that is off by more than this misleads. */
#define STUDY_TIMER_ERROR 0.10
/* A cache size read from a curve counts as the stated one within this share. */
#define STUDY_CACHE_SIZE_ERROR 0.25
/* A speed that falls below this share of the one before has about halved. */
#define STUDY_HALVED_SHARE 0.60
/* Below this share of a plain copy, a kernel is no longer waiting for memory. */
#define STUDY_MEMORY_BOUND_SHARE 0.80
/* Below this share of its rate at a size that fills the card, a product is too small for it. */
#define STUDY_FILLED_SHARE 0.80
/* A product that repeats in less than this share of its cold time is served from L2. */
#define STUDY_WARM_SHARE 0.90

/* --- Thresholds for a watched program. Shares are of the steady part of its run. */

/* Less GPU work than this is over before its shape can matter to anyone. */
#define PROGRAM_LEAST_SECONDS 0.1
/* Starting Python and CUDA takes a few seconds, which needs no remark. */
#define PROGRAM_LONG_STARTUP_SECONDS 5.0
/* Well-run training loops idle or copy for 5 to 15% of their time. */
#define PROGRAM_WAIT_SHARE 0.25
/* Overlapping transfers takes real work, and pays once they are this much. */
#define PROGRAM_TRANSFER_SHARE 0.30
/* Pinning is a one-line change, so a smaller gain is worth it. */
#define PROGRAM_PINNING_SHARE 0.10
/* Gains from a launch shape are upper bounds, so they must be large. */
#define PROGRAM_SHAPE_SHARE 0.20
/* Lost records look like idle time. */
#define PROGRAM_MOST_LOST_SHARE 0.01

/* Launching takes 3 to 20 us, so shorter kernels are held back by it, not by their shape. */
#define PROGRAM_SHORT_KERNEL_SECONDS 20e-6
/* A grid is small when it leaves at least half of the SMs without a block. */
#define PROGRAM_SMALL_GRID_SHARE 0.5
/* Of an SM's thread slots. Plain kernels hide memory latency from about half. */
#define PROGRAM_LOW_OCCUPANCY 0.25
#define PROGRAM_ENOUGH_OCCUPANCY 0.5
/* Tiled kernels, such as cuBLAS's and attention's, fill an SM with data instead of threads on
 * purpose. A thread with this many registers, or bytes of shared memory, is taken for one. */
#define PROGRAM_TILED_REGISTERS 96
#define PROGRAM_TILED_SHARED_BYTES 64

/* Without a trace only NVML's coarse utilization is left, so it must be low and read often. */
#define PROGRAM_LOW_UTILIZATION 50
#define PROGRAM_LEAST_READINGS 10
/* A card that works hard draws well over this much of its limit. NVML's power lags by a second. */
#define PROGRAM_LOW_POWER_SHARE 0.35
#define PROGRAM_BUSY_SHARE 0.8
#define PROGRAM_POWER_SECONDS 2.0

/* What starves a GPU: any of these for this share of the time, or else this much of one CPU. */
#define PROGRAM_STARVING_SHARE 0.2
#define PROGRAM_COMPUTING_CPUS 0.7

/* Of the GPU's time, taken by other processes; a desktop takes less. */
#define PROGRAM_NEIGHBOUR_SHARE 0.10
/* NVML renews a process's share once a second, as a mean over the second before. */
#define PROGRAM_SHARE_LAG_SECONDS 2.0
/* Two busy processes on an H100 or H200 each keep 45 to 46% of it, not half: a loss of a tenth,
 * which an upper bound has to exceed. */
#define PROGRAM_SWITCHING_SHARE 0.15

/* A fault of the card that costs this program less than this is not why it is slow. */
#define PROGRAM_LEAST_CARD_SHARE 0.05

/* --- Thresholds for a job's steps. Shares are of a step, and are what a fix would save. */

/* Less is within what the estimates can be wrong by. */
#define JOB_NOTE_SHARE 0.05
/* A stall that the stacks name is certain, and usually simple to mend. */
#define JOB_STALL_SHARE 0.10
/* Well-run loops lose up to this much to a wait for their loss, or to kernels that could be better.
 */
#define JOB_WASTE_SHARE 0.15
/* Any model that is not compiled has some chains of element-wise kernels. */
#define JOB_FUSION_NOTE_SHARE 0.15
#define JOB_FUSION_SHARE 0.35
/* Without a period, only what comes this often is more than warm-up. */
#define JOB_LEAST_SPELLS 3
/* A cause is that of a symptom if it accounts for this much of it. */
#define JOB_EXPLAINING_SHARE 0.4
/* Of the GPU's memory: it is full, or a batch could be doubled. */
#define JOB_FULL_MEMORY_SHARE 0.9
#define JOB_SPARE_MEMORY_SHARE 0.5
/* No real job keeps a unit at work all the time. */
#define JOB_BOUND_ACTIVITY 0.55
/* A job without GPU work must compute for this long before that matters. */
#define JOB_LEAST_CPU_SECONDS 1.0

/* --- The thresholds of `tune`. */

/* Identical code differs by up to this share through its place in memory alone. */
#define TUNE_LEAST_DIFFERENCE 0.01
/* CUDA's events resolve about half a microsecond. */
#define TUNE_TIMER_STEP_SECONDS 0.5e-6
/* Two kernels differ if chance alone would give one so many wins less often than this. */
#define TUNE_CHANCE 0.01
/* A plain copy reaches 80 to 92% of the memory limit, so no block size can add much from here. */
#define TUNE_MEMORY_BOUND 0.8
/* An empty launch takes about 5 us between two events, which is a quarter of this. */
#define TUNE_SHORT_KERNEL_SECONDS 20e-6
/* A size at least this much slower than the best is worth explaining. */
#define TUNE_CLEARLY_SLOWER 1.1

/* --- Thresholds for comparing machines. A margin is the share of its speed that a figure may lose
 * to its like, or to its own past, before it is called slow. */

/* Memory runs at a fixed clock: like cards agree within about 2%. */
#define FLEET_MEMORY_MARGIN 0.07
/* Boost clocks differ by a few percent from chip to chip. */
#define FLEET_COMPUTE_MARGIN 0.10
/* Tensor work runs into the power cap, where chips differ most. */
#define FLEET_TENSOR_MARGIN 0.15
/* Healthy hosts reach 76 to 91% of one link. */
#define FLEET_LINK_MARGIN 0.17
/* Pageable copies and launches are CPU work, and vary by a fifth between runs. */
#define FLEET_HOST_MARGIN 0.40
/* A CPU device shares its cores and memory with everything else on the machine. */
#define FLEET_CPU_DEVICE_MARGIN 0.45

/* Three quarters of a fleet may be slow before the yardstick is taken from among the slow. */
#define FLEET_ANCHOR_QUANTILE 0.75
/* A million figures (10,000 servers) reach five standard deviations by chance, but not six. */
#define FLEET_NOISE_SIGMAS 6.0
/* With fewer figures than this their scatter cannot be told from a fault. */
#define FLEET_NOISE_MIN_COUNT 8
/* Scatter widens a margin to at most this multiple; beyond that it is itself the fault. */
#define FLEET_NOISE_MAX_WIDENING 3.0

/* A version or position is suspect if it splits the fleet into mostly slow and mostly fine. */
#define PATTERN_VERSION_SLOW_SHARE 0.75
#define PATTERN_POSITION_SLOW_SHARE 0.5
#define PATTERN_REST_SLOW_SHARE 0.25
/* How often unrelated faults may line up as well by chance. Four slow servers against four good
 * ones pass, three against three do not. */
#define PATTERN_VERSION_CHANCE 0.02
/* The same GPU of four on three servers passes; the same GPU of eight on two does not. */
#define PATTERN_POSITION_CHANCE 0.07
/* A GPU below this share of the pattern's usual speed has a fault of its own as well. */
#define PATTERN_EXPLAINS_DOWN_TO 0.75

/* A change must also exceed this multiple of the two measurements' combined spread. */
#define REGRESSION_SPREADS 3.0
/* A program's times vary more than a probe's: its steady part must grow by this share, */
#define REGRESSION_PROGRAM_GROWTH 0.10
/* and by more than a few time slices of the scheduler. */
#define REGRESSION_PROGRAM_SECONDS 0.05

/* A link at half its rate or width must show; a path through one more switch must not. */
#define NETWORK_BANDWIDTH_SHARE 0.7
/* Between ranks of one server, crossing sockets can halve the speed. */
#define NETWORK_LOCAL_BANDWIDTH_SHARE 0.35
/* The longest path through a three-level fabric takes less than this multiple of the shortest, */
#define NETWORK_LATENCY_FACTOR 3.0
/* and less than this much longer. */
#define NETWORK_LATENCY_SLACK_US 3.0
/* A server is slow, rather than some of its links, if this share of its pairs is. */
#define NETWORK_SERVER_SLOW_SHARE 0.8
/* Among four ranks, two slow ones leave a single good pair: up to here the best is the yardstick.
 */
#define NETWORK_FEW_LINKS 6
/* Ranks that queue for a CPU this much time the scheduler: fourfold swings and tens of microseconds
 * are then usual, and only a gross loss can be put down to the network. */
#define NETWORK_CROWDED_CPU_WAIT 0.1
#define NETWORK_CROWDED_BANDWIDTH_SHARE 0.1
#define NETWORK_CROWDED_LATENCY_SLACK_US 200.0
