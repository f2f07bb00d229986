/* Host memory shared between real processes, and the ring's barrier in it. */
#include "source/probe/peer/staging.h"
#include "support/unit.h"

#include <sys/wait.h>
#include <unistd.h>

enum { RANKS = 4, ROUNDS = 50 };
#define AMPLE_SECONDS 60.0

/* Whether, after each barrier, all ranks had written that round's number. */
static bool keeps_step(int id, size_t rank)
{
    Trouble trouble = {0};
    StagingMemory staging = staging_attach(id, &trouble);
    volatile int *rounds = staging.space.data;
    bool kept = !troubled(&trouble);
    for (int round = 1; kept && round <= ROUNDS; round++) {
        rounds[rank] = round;
        kept = staging_barrier(&staging, rank, RANKS, 2 * (uint64_t)round, AMPLE_SECONDS);
        for (size_t other = 0; other < RANKS; other++)
            kept &= rounds[other] == round;
        kept &= staging_barrier(&staging, rank, RANKS, 2 * (uint64_t)round + 1, AMPLE_SECONDS);
    }
    return kept;
}

TEST(ranks_in_several_processes_keep_step)
{
    Gpu gpu = {0};
    StagingMemory staging = staging_create(MIB, &gpu.trouble);
    assert_int_equal(staging.space.bytes, MIB);
    for (size_t rank = 0; rank < RANKS; rank++) {
        pid_t child = fork();
        assert_true(child >= 0);
        if (child == 0)
            _exit(!keeps_step(staging.id, rank));
    }
    for (size_t rank = 0; rank < RANKS; rank++) {
        int status = -1;
        assert_true(wait(&status) > 0);
        assert_int_equal(status, 0);
    }
    staging_detach(&staging, &gpu);
    assert_false(troubled(&gpu.trouble));
}

TEST(a_rank_that_never_comes_is_given_up)
{
    Gpu gpu = {0};
    StagingMemory staging = staging_create(MIB, &gpu.trouble);
    assert_false(staging_barrier(&staging, 0, 2, 1, 0.01));
    assert_true(staging_barrier(&staging, 1, 2, 1, 0.01));
    staging_detach(&staging, &gpu);
}

TEST(a_mailbox_ends_with_its_last_user)
{
    Gpu gpu = {0};
    StagingMemory staging = staging_create(MIB, &gpu.trouble);
    int id = staging.id;
    staging_detach(&staging, &gpu);
    assert_null(staging_attach(id, &gpu.trouble).barrier);
    assert_int_equal(gpu.trouble.kind, INCIDENT_UNAVAILABLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_in_several_processes_keep_step),
        cmocka_unit_test(a_rank_that_never_comes_is_given_up),
        cmocka_unit_test(a_mailbox_ends_with_its_last_user),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
