/* Thresholds for a watched program. Shares are of the steady part of its run. */
#pragma once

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
/* Of the kernels' time. Any model makes some strided copies. */
#define JOB_TRANSPOSING_SHARE 0.2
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

/* --- Thresholds for a job's ranks. */

/* Fewer say nothing of who is usually last. */
#define RANKS_LEAST_MATCHED 2
/* Ranks that make a collective at rates further apart than this have different roles. */
#define RANKS_LIKE_RATE 1.6
/* One rank is the straggler if it accounts for this much of the waiting. */
#define RANKS_OWN_SHARE 0.67
/* Even ranks lose some of a step to chance, so ranks that are late in turns must lose more. */
#define RANKS_IN_TURNS_SHARE 0.15
/* Of the others' blocks. */
#define RANKS_MORE_WORK 1.1
/* Of a transfer's time: with this much in the open, nothing overlaps it. */
#define RANKS_EXPOSED_SHARE 0.8
/* A hang lasts this many steps, as well as HANG_LEAST_SECONDS. */
#define HANG_STEPS 5

/* --- Thresholds for a job that is looked at from outside. Activities are shares of the time. */

/* Fewer readings, or a job that ended meanwhile, say too little. */
#define WATCH_LEAST_READINGS 2
/* Below this use, and with its CPUs at rest too, a job does nothing. */
#define WATCH_IDLE_PERCENT 1
#define WATCH_RESTING_CPUS 0.1
/* A model whose layers keep this many CPUs busy, and the GPU this little, runs on them. */
#define WATCH_FALLBACK_CPUS 2.0
#define WATCH_FALLBACK_PERCENT 10
/* Lines that neither wait nor run a model are to blame from this much of the GPU's idle time. */
#define WATCH_HOST_LINES_SHARE 0.6
/* A kernel that spins keeps the GPU in use, and moves next to nothing. */
#define WATCH_SPINNING_PERCENT 95
#define WATCH_STILL_ACTIVITY 0.01
#define WATCH_STILL_LINK_RATE 100e6
/* Well-tuned training keeps the tensor cores 35 to 55% active. */
#define WATCH_TENSOR_ACTIVITY (1 / 3.0)
/* A model that does not use them is well served only by a memory that is close to its limit. */
#define WATCH_FULL_MEMORY_ACTIVITY 0.8
#define WATCH_UNUSED_TENSOR_ACTIVITY 0.05
#define WATCH_PIPE_ACTIVITY 0.3
#define WATCH_FEW_SMS_ACTIVITY 0.3
/* Loading and compiling may take a job this long. */
#define WATCH_YOUNG_SECONDS 300.0
