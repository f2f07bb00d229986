/* The kernels and the ring that run between GPUs, on the OpenCL device: each "GPU" is a buffer. */
#include "device/backend.h"
#include "source/probe/peer/reduce.h"
#include "support/unit.h"

#define MOST_RANKS 8
#define REGION_BYTES (MOST_RANKS * PEER_GRAIN)

/* PoCL and its compiler never free what they set up for the process. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): LeakSanitizer's hook */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\n";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static Report *found;
static Gpu *gpu;
static Buffer wrong;

static int open_device(__attribute__((unused)) void **state)
{
    found = report_new(NULL);
    opencl_backend.discover(found, &(Trouble){0});
    if (found->devices.count == 0)
        return -1;
    gpu = gpu_open(&opencl_backend, 0, found->devices.items[0]->facts);
    wrong = gpu_allocate(gpu, sizeof(uint32_t));
    pattern_take_count(gpu, wrong);
    return gpu_ok(gpu) ? 0 : -1;
}

static int close_device(__attribute__((unused)) void **state)
{
    gpu_close(gpu);
    report_free(found);
    return 0;
}

static PeerMemory new_holder(int index)
{
    PeerMemory memory = {.index = index, .arena = gpu_allocate(gpu, REGION_COUNT * REGION_BYTES)};
    stamp_fill(gpu, place_in(&memory, REGION_SOURCE), REGION_BYTES, stamp_of(index));
    stamp_fill(gpu, place_in(&memory, REGION_INBOX), 2 * REGION_BYTES, (Stamp){0});
    return memory;
}

static uint32_t *words_at(Place place, size_t bytes)
{
    uint32_t *words = alloc_zeroed(bytes, 1);
    gpu_read(gpu, words, place.buffer, place.offset, bytes);
    return words;
}

TEST(a_copy_passes_its_check_once)
{
    PeerMemory from = new_holder(0), to = new_holder(1);
    Place inbox = place_in(&to, REGION_INBOX);
    stamp_copy(gpu, inbox, place_in(&from, REGION_SOURCE), REGION_BYTES);
    assert_int_equal(stamp_consume(gpu, inbox, REGION_BYTES, stamp_of(0), wrong), 0);
    assert_int_equal(stamp_consume(gpu, inbox, REGION_BYTES, stamp_of(0), wrong), REGION_BYTES / 4);
    assert_true(gpu_ok(gpu));
}

TEST(one_changed_word_is_counted)
{
    PeerMemory memory = new_holder(3);
    uint32_t zero = 0;
    gpu_write(gpu, memory.arena, REGION_BYTES - sizeof zero, &zero, sizeof zero);
    stamp_read(gpu, place_in(&memory, REGION_SOURCE), REGION_BYTES, stamp_of(3), wrong);
    assert_int_equal(pattern_take_count(gpu, wrong), 1);
}

TEST(the_chase_notices_another_gpus_data)
{
    PeerMemory memory = new_holder(2);
    stamp_chase(gpu, memory.arena, REGION_BYTES, 100, stamp_of(2), wrong);
    assert_int_equal(pattern_take_count(gpu, wrong), 0);
    stamp_chase(gpu, memory.arena, REGION_BYTES, 100, stamp_of(5), wrong);
    assert_int_equal(pattern_take_count(gpu, wrong), 4 * 100);
}

/* The words of all ranks' results that differ from a sum made on the CPU. The ranks take each step
 * in the given direction, since no order among them may matter; `absent` takes none. */
static size_t wrong_sums(size_t count, bool backwards, size_t absent)
{
    PeerMemory holders[MOST_RANKS];
    size_t bytes = count * PEER_GRAIN, differences = 0;
    AUTO_FREE uint32_t *sums = alloc_zeroed(bytes, 1);
    for (size_t r = 0; r < count; r++) {
        holders[r] = new_holder((int)r);
        AUTO_FREE uint32_t *terms = words_at(place_in(&holders[r], REGION_SOURCE), bytes);
        for (size_t i = 0; i < bytes / 4; i++)
            sums[i] += terms[i];
    }
    for (size_t step = 0; step < reduce_step_count(count); step++)
        for (size_t turn = 0; turn < count; turn++) {
            size_t r = backwards ? count - 1 - turn : turn;
            Rank rank = {r,
                         count,
                         PEER_GRAIN,
                         &holders[r],
                         place_in(&holders[r], REGION_INBOX),
                         place_in(&holders[(r + 1) % count], REGION_INBOX)};
            if (r != absent)
                reduce_queue_step(gpu, &rank, step);
        }
    for (size_t r = 0; r < count; r++) {
        AUTO_FREE uint32_t *result = words_at(place_in(&holders[r], REGION_SCRATCH), bytes);
        for (size_t i = 0; r != absent && i < bytes / 4; i++)
            differences += result[i] != sums[i];
        gpu_release(gpu, holders[r].arena);
    }
    assert_true(gpu_ok(gpu));
    return differences;
}

TEST(every_rank_of_a_ring_ends_with_the_sum)
{
    for (size_t count = 2; count <= MOST_RANKS; count++) {
        assert_int_equal(wrong_sums(count, false, MOST_RANKS), 0);
        assert_int_equal(wrong_sums(count, true, MOST_RANKS), 0);
    }
}

TEST(a_rank_that_takes_no_part_spoils_the_sum)
{
    assert_true(wrong_sums(4, false, 2) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_passes_its_check_once),
        cmocka_unit_test(one_changed_word_is_counted),
        cmocka_unit_test(the_chase_notices_another_gpus_data),
        cmocka_unit_test(every_rank_of_a_ring_ends_with_the_sum),
        cmocka_unit_test(a_rank_that_takes_no_part_spoils_the_sum),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
