/* The schedule, the retests and the slow-network rule, on made-up networks of many sizes. */
#include "diagnose/diagnose.h"
#include "diagnose/fleet/network.h"
#include "model/sections/comparison.h"
#include "support/unit.h"

#include <stdlib.h>

typedef struct {
    int slow_server; /* or -1 */
    RankPair slow_link;
    bool passing; /* the fault is gone by the retests */
    double share; /* of the bandwidth that it leaves */
    double cpu_wait;
} Plant;

static Indices first_ranks(int count)
{
    Indices ranks = {0};
    for (int rank = 0; rank < count; rank++)
        LIST_ADD(ranks, rank);
    return ranks;
}

static void measure(json_t *section, RankPairs pairs, const Plant *plant, bool retest)
{
    FOR_EACH(pair, pairs) {
        bool hit = pair.a == plant->slow_server || pair.b == plant->slow_server ||
                   (pair.a == plant->slow_link.a && pair.b == plant->slow_link.b);
        double wobble = 1 - 0.01 * ((pair.a * 7 + pair.b * 3) % 10);
        double share = hit && !(retest && plant->passing) ? plant->share : 1;
        member_append(section, "pairs",
                      json_pack("{s[ii]sfsfsbsf}", "ranks", pair.a, pair.b, "bandwidth",
                                24 * wobble * share, "latency_us", 1.5 / wobble, "retest", retest,
                                "cpu_wait", plant->cpu_wait));
    }
    free(pairs.items);
}

static Report *judged(int count, Plant plant)
{
    Report *report = report_new("mpi");
    json_t *section = report_section(report, SECTION_NETWORK);
    AUTO_INDICES Indices ranks = first_ranks(count);
    FOR_EACH(rank, ranks) {
        AUTO_FREE char *name = text_format("n%d", rank);
        member_append(section, "ranks", json_pack("{ss}", "host_name", name));
    }
    for (size_t round = 0; round < schedule_round_count(ranks.count); round++)
        measure(section, schedule_round(&ranks, round), &plant, false);
    AUTO_NETWORK_TESTS NetworkTests tests = network_tests_read(section);
    AUTO_NETWORK Network network = network_assess(&tests, false);
    measure(section, network_retests(&network), &plant, true);
    diagnose(report);
    return report;
}

static const int sizes[] = {3, 4, 5, 8, 11, 64, 1001};

TEST(rounds_are_few_disjoint_and_never_repeat_a_pair)
{
    for (int count = 2; count < 70; count++) {
        AUTO_INDICES Indices ranks = first_ranks(count);
        AUTO_FREE bool *met = alloc_zeroed((size_t)count * count, sizeof *met);
        size_t rounds = schedule_round_count(ranks.count), total = 0;
        assert_in_range(rounds, 1, SCHEDULE_MOST_ROUNDS);
        for (size_t round = 0; round < rounds; round++) {
            RankPairs pairs = schedule_round(&ranks, round);
            AUTO_INDICES Indices busy = {0};
            FOR_EACH(pair, pairs) {
                assert_true(pair.a < pair.b);
                assert_false(met[pair.a * count + pair.b]);
                met[pair.a * count + pair.b] = true;
                indices_add_once(&busy, pair.a);
                indices_add_once(&busy, pair.b);
            }
            assert_int_equal(busy.count, count / 2 * 2);
            total += pairs.count;
            free(pairs.items);
        }
        if (count <= 10)
            assert_int_equal(total, count * (count - 1) / 2);
    }
}

TEST(wanted_pairs_are_packed_into_rounds)
{
    RankPairs wanted = {0};
    LIST_ADD(wanted, (RankPair){0, 1});
    LIST_ADD(wanted, (RankPair){1, 2});
    LIST_ADD(wanted, (RankPair){2, 3});
    RankPairs round = schedule_take_round(&wanted, 4);
    assert_int_equal(round.count, 2);
    assert_int_equal(wanted.count, 1);
    assert_int_equal(wanted.items[0].a, 1);
    free(round.items);
    free(wanted.items);
}

TEST(a_server_at_half_rate_is_named_alone)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        AUTO_REPORT Report *report = judged(sizes[i], (Plant){.slow_server = 2, .share = 0.5});
        assert_int_equal(report->diagnosis.findings.count, 1);
        const Finding *finding = report->diagnosis.findings.items[0];
        assert_int_equal(finding->hosts.count, 1);
        assert_mentions(finding->summary, "n2 is slow with its partners");
    }
}

TEST(a_slow_link_blames_neither_server)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        AUTO_INDICES Indices ranks = first_ranks(sizes[i]);
        RankPairs pairs = schedule_round(&ranks, 1);
        AUTO_REPORT Report *report = judged(sizes[i], (Plant){-1, pairs.items[0], .share = 0.5});
        AUTO_FREE char *link =
            text_format("the link between n%d and n%d", pairs.items[0].a, pairs.items[0].b);
        assert_int_equal(report->diagnosis.findings.count, 1);
        assert_mentions(report->diagnosis.findings.items[0]->summary, link);
        free(pairs.items);
    }
}

TEST(a_passing_disturbance_and_a_small_loss_are_no_alarm)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        AUTO_REPORT Report *passing =
            judged(sizes[i], (Plant){.slow_server = 2, .passing = true, .share = 0.3});
        AUTO_REPORT Report *small = judged(sizes[i], (Plant){.slow_server = 2, .share = 0.85});
        assert_int_equal(passing->diagnosis.findings.count, 0);
        assert_int_equal(small->diagnosis.findings.count, 0);
        assert_int_equal(small->diagnosis.ruled_out.count, 1);
    }
}

TEST(ranks_that_share_cpus_show_only_a_gross_loss)
{
    AUTO_REPORT Report *mild = judged(4, (Plant){.slow_server = 2, .share = 0.25, .cpu_wait = 0.5});
    AUTO_REPORT Report *gross =
        judged(4, (Plant){.slow_server = 2, .share = 0.05, .cpu_wait = 0.5});
    assert_int_equal(mild->diagnosis.findings.count, 0);
    assert_int_equal(mild->diagnosis.ruled_out.count, 0);
    assert_int_equal(gross->diagnosis.findings.count, 1);
}

TEST(two_servers_cannot_be_judged)
{
    AUTO_REPORT Report *report = judged(2, (Plant){.slow_server = 1, .share = 0.1});
    assert_int_equal(report->diagnosis.findings.count, 0);
    assert_int_equal(report->diagnosis.ruled_out.count, 0);
    assert_true(report->diagnosis.not_checked.count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounds_are_few_disjoint_and_never_repeat_a_pair),
        cmocka_unit_test(wanted_pairs_are_packed_into_rounds),
        cmocka_unit_test(a_server_at_half_rate_is_named_alone),
        cmocka_unit_test(a_slow_link_blames_neither_server),
        cmocka_unit_test(a_passing_disturbance_and_a_small_loss_are_no_alarm),
        cmocka_unit_test(ranks_that_share_cpus_show_only_a_gross_loss),
        cmocka_unit_test(two_servers_cannot_be_judged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
