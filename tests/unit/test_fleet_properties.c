/* Random, noisy fleets with one pattern planted, or none. The card is a made-up one without limits,
 * so only the comparison can find anything. Each trial's number picks its random sequence. */
#include "compare/fleet_writer.h"
#include "diagnose/diagnose.h"
#include "diagnose/fleet/figures.h"
#include "support/unit.h"

#include <stdlib.h>

#define TRIALS 60
#define MOST_GPUS 8
#define VERSIONS 3

typedef enum { PLANT_NOTHING, PLANT_SERVER, PLANT_POSITION, PLANT_VERSION } Plant;

typedef struct {
    int number;
    unsigned short random[3];
    Plant plant;
    int servers, gpus, server, position, version, bad_servers;
    FigureId figure;
    double noise; /* as a share of each figure's margin */
    double share; /* of its speed that a slow GPU keeps */
    Strings slow_hosts;
} Trial;

static const FactId version_facts[VERSIONS] = {HOST_DRIVER_VERSION, FACT_VBIOS, HOST_KERNEL};
static const char *const version_words[VERSIONS] = {"driver old ", "VBIOS old ", "kernel old "};

static int below(Trial *trial, int limit)
{
    return (int)(erand48(trial->random) * limit);
}

static double normal(Trial *trial)
{
    double radius = sqrt(-2 * log(1 - erand48(trial->random)));
    return radius * cos(2 * M_PI * erand48(trial->random));
}

static Trial new_trial(int number, Plant plant)
{
    Trial trial = {.number = number, .random = {1, number * 7919, number + plant}, .plant = plant};
    trial.servers = 16 + below(&trial, 60);
    trial.gpus = below(&trial, 2) ? MOST_GPUS : MOST_GPUS / 2;
    trial.server = below(&trial, trial.servers);
    trial.position = below(&trial, trial.gpus);
    trial.version = below(&trial, VERSIONS);
    trial.bad_servers = 4 + below(&trial, trial.servers - 7);
    do
        trial.figure = (FigureId)below(&trial, FIGURE_COUNT);
    while (!figure_catalog[trial.figure].in_fleet || figure_is_between_gpus(trial.figure));
    trial.noise = 0.03 + 0.1 * erand48(trial.random);
    trial.share = pow(1 - figure_margin(trial.figure, false), 2.5 + 3 * erand48(trial.random));
    return trial;
}

static bool is_planted(const Trial *trial, int server, int gpu)
{
    if (trial->plant == PLANT_VERSION)
        return server < trial->bad_servers;
    if (trial->plant == PLANT_POSITION)
        return gpu == trial->position && server % 5 != 4;
    return trial->plant == PLANT_SERVER && server == trial->server && gpu == trial->position;
}

static void add_figures(Trial *trial, Report *machine, int server, int gpu, double server_luck)
{
    FOR_EACH_COMPARED_FIGURE(figure) {
        if (figure_is_between_gpus(figure))
            continue;
        double speed =
            exp(trial->noise * figure_margin(figure, false) * (normal(trial) + server_luck / 2));
        if (figure == trial->figure && is_planted(trial, server, gpu)) {
            speed *= trial->share;
            strings_add_once(&trial->slow_hosts, machine->host_name);
        }
        report_measure(machine, figure, gpu,
                       figure_catalog[figure].better == LOWER_IS_BETTER ? 0.1 / speed : 50 * speed);
    }
}

static Report *new_machine(Trial *trial, int server)
{
    Report *machine = report_new("check");
    machine->host_name = text_format("node%d", server);
    const char *versions[VERSIONS];
    for (int i = 0; i < VERSIONS; i++) {
        versions[i] = below(trial, 2) ? "new" : "newer";
        if (i == trial->version && server < trial->bad_servers)
            versions[i] = "old";
        fact_set_text(machine->host, version_facts[i], versions[i]);
    }
    double luck = normal(trial);
    for (int gpu = 0; gpu < trial->gpus; gpu++) {
        Device *device = report_add_device(machine, gpu, "Made-up card");
        device->backend = text_copy("opencl");
        fact_set_text(device->facts, FACT_VBIOS, fact_text(machine->host, FACT_VBIOS));
        add_figures(trial, machine, server, gpu, luck);
    }
    return machine;
}

static Report *compared(Trial *trial)
{
    Report *report = report_new("compare");
    FleetWriter writer = fleet_writer_start(report);
    for (int server = 0; server < trial->servers; server++) {
        AUTO_REPORT Report *machine = new_machine(trial, server);
        fleet_writer_add(&writer, machine, NULL);
    }
    fleet_writer_end(&writer);
    diagnose(report);
    return report;
}

static void expect_only(const Trial *trial, const Diagnosis *diagnosis, CauseId cause)
{
    if (diagnosis->findings.count != (cause != CAUSE_NONE))
        print_error("trial %d: %s\n", trial->number, diagnosis->answer);
    assert_int_equal(diagnosis->findings.count, cause != CAUSE_NONE);
    FOR_EACH(finding, diagnosis->findings) {
        assert_string_equal(finding_cause_id(finding), cause_catalog[cause].id);
        assert_int_equal(finding->hosts.count, trial->slow_hosts.count);
        FOR_EACH(host, trial->slow_hosts)
            assert_true(strings_contain(&finding->hosts, host));
        if (trial->plant == PLANT_VERSION) {
            assert_mentions(finding->summary, version_words[trial->version]);
        } else {
            assert_int_equal(finding->devices.count, 1);
            assert_int_equal(finding->devices.items[0], trial->position);
        }
    }
}

static void run_trials(Plant plant, CauseId cause)
{
    for (int number = 0; number < TRIALS; number++) {
        Trial trial = new_trial(number, plant);
        AUTO_REPORT Report *report = compared(&trial);
        expect_only(&trial, &report->diagnosis, cause);
        strings_clear(&trial.slow_hosts);
    }
}

TEST(nothing_is_found_where_nothing_is_planted)
{
    run_trials(PLANT_NOTHING, CAUSE_NONE);
}

TEST(one_slow_gpu_is_found)
{
    run_trials(PLANT_SERVER, CAUSE_SLOW_SERVER);
}

TEST(a_position_that_is_slow_on_most_servers_is_found)
{
    run_trials(PLANT_POSITION, CAUSE_POSITION_PATTERN);
}

TEST(a_slow_version_is_found_even_on_most_of_the_fleet)
{
    run_trials(PLANT_VERSION, CAUSE_VERSION_PATTERN);
}

TEST(scatter_as_wide_as_the_margins_is_no_alarm)
{
    for (int number = 0; number < TRIALS; number++) {
        Trial trial = new_trial(number, PLANT_NOTHING);
        trial.noise = 0.4;
        AUTO_REPORT Report *report = compared(&trial);
        expect_only(&trial, &report->diagnosis, CAUSE_NONE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_found_where_nothing_is_planted),
        cmocka_unit_test(one_slow_gpu_is_found),
        cmocka_unit_test(a_position_that_is_slow_on_most_servers_is_found),
        cmocka_unit_test(a_slow_version_is_found_even_on_most_of_the_fleet),
        cmocka_unit_test(scatter_as_wide_as_the_margins_is_no_alarm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
