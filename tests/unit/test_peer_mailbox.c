/* Host memory shared between real processes, and the ring's barrier in it. */
#include "source/probe/peer/mailbox.h"
#include "support/unit.h"

#include <sys/wait.h>
#include <unistd.h>

enum { RANKS = 4, ROUNDS = 50 };
#define AMPLE_SECONDS 60.0

/* Whether, after each barrier, all ranks had written that round's number. */
static bool keeps_step(int id, size_t rank)
{
    Trouble trouble = {0};
    Mailbox mailbox = mailbox_attach(id, &trouble);
    volatile int *rounds = mailbox.space.data;
    bool kept = !troubled(&trouble);
    for (int round = 1; kept && round <= ROUNDS; round++) {
        rounds[rank] = round;
        kept = mailbox_meet(&mailbox, rank, RANKS, 2 * (uint64_t)round, AMPLE_SECONDS);
        for (size_t other = 0; other < RANKS; other++)
            kept &= rounds[other] == round;
        kept &= mailbox_meet(&mailbox, rank, RANKS, 2 * (uint64_t)round + 1, AMPLE_SECONDS);
    }
    return kept;
}

TEST(ranks_in_several_processes_keep_step)
{
    Gpu gpu = {0};
    Mailbox mailbox = mailbox_create(MIB, &gpu.trouble);
    assert_int_equal(mailbox.space.bytes, MIB);
    for (size_t rank = 0; rank < RANKS; rank++) {
        pid_t child = fork();
        assert_true(child >= 0);
        if (child == 0)
            _exit(!keeps_step(mailbox.id, rank));
    }
    for (size_t rank = 0; rank < RANKS; rank++) {
        int status = -1;
        assert_true(wait(&status) > 0);
        assert_int_equal(status, 0);
    }
    mailbox_detach(&mailbox, &gpu);
    assert_false(troubled(&gpu.trouble));
}

TEST(a_rank_that_never_comes_is_given_up)
{
    Gpu gpu = {0};
    Mailbox mailbox = mailbox_create(MIB, &gpu.trouble);
    assert_false(mailbox_meet(&mailbox, 0, 2, 1, 0.01));
    assert_true(mailbox_meet(&mailbox, 1, 2, 1, 0.01));
    mailbox_detach(&mailbox, &gpu);
}

TEST(a_mailbox_ends_with_its_last_user)
{
    Gpu gpu = {0};
    Mailbox mailbox = mailbox_create(MIB, &gpu.trouble);
    int id = mailbox.id;
    mailbox_detach(&mailbox, &gpu);
    assert_null(mailbox_attach(id, &gpu.trouble).board);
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
