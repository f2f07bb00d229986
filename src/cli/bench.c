/* gpuwhy bench: chosen probes at full resolution. */
#include "model/sections/bench.h"
#include "cli/command.h"
#include "source/probe/group.h"
#include "source/topology/topology.h"

#include <stdlib.h>

enum { OPTION_LIST = OWN_OPTION };

static const struct argp_option own_options[] = {
    {"list", OPTION_LIST, NULL, 0, "Describe the probes and run none", 0},
    {0},
};

static bool wants_list;

static bool take_option(int key, __attribute__((unused)) const char *value,
                        __attribute__((unused)) Error *error)
{
    wants_list |= key == OPTION_LIST;
    return true;
}

typedef enum { KIND_STUDY, KIND_GROUP, KIND_ON_REQUEST, KIND_COUNT } Kind;

typedef struct {
    const char *name, *summary;
    Kind kind;
} Entry;
typedef LIST(Entry) Catalogue;

static Catalogue catalogue(void)
{
    Catalogue all = {0};
    for (const Probe *const *probe = probes; *probe; probe++)
        if ((*probe)->flags & PROBE_IN_BENCH)
            LIST_ADD(all, (Entry){(*probe)->name, (*probe)->summary, KIND_STUDY});
    for (const GroupProbe *const *probe = group_probes; *probe; probe++)
        LIST_ADD(all, (Entry){(*probe)->name, (*probe)->summary, KIND_GROUP});
    for (const Probe *const *probe = probes; *probe; probe++)
        if (!((*probe)->flags & PROBE_IN_BENCH))
            LIST_ADD(all, (Entry){(*probe)->name, (*probe)->summary, KIND_ON_REQUEST});
    return all;
}

static void list_as_text(Page *page, const Catalogue *all)
{
    static const char *const headings[KIND_COUNT] = {
        "Run when no probe is named:", "The same, with two or more GPUs:",
        "The probes of `gpuwhy check`, run only when named:"};
    Kind last = KIND_COUNT;
    FOR_EACH(entry, *all) {
        if (entry.kind != last) {
            page_gap(page);
            page_styled_paragraph(page, STYLE_BOLD, "", headings[entry.kind]);
        }
        last = entry.kind;
        AUTO_FREE char *lead = text_format("  %-11s ", entry.name);
        page_paragraph(page, lead, "%s", entry.summary);
    }
}

static void list_as_json(Page *page, const Catalogue *all)
{
    json_auto_t *list = json_array();
    FOR_EACH(entry, *all)
        json_array_append_new(list,
                              json_pack("{sssssbsi}", "name", entry.name, "summary", entry.summary,
                                        "default", entry.kind != KIND_ON_REQUEST, "gpus_needed",
                                        entry.kind == KIND_GROUP ? 2 : 1));
    AUTO_FREE char *text = alloc_checked(json_dumps(list, JSON_INDENT(2)));
    page_add(page, "%s\n", text);
}

static int print_list(const Options *options, const Catalogue *all, Error *error)
{
    Page page = page_for(stdout);
    (options->json ? list_as_json : list_as_text)(&page, all);
    return page_print(&page, stdout, error) ? EXIT_HEALTHY : EXIT_USAGE;
}

/* The probes that were named, or else those of a plain bench. */
static bool choose(const Options *options, const Catalogue *all, Strings *chosen, Error *error)
{
    AUTO_STRINGS Strings names = {0};
    FOR_EACH(entry, *all) {
        strings_add(&names, entry.name);
        if (options->operand_count == 0 && entry.kind != KIND_ON_REQUEST)
            strings_add(chosen, entry.name);
    }
    for (char **operand = options->operands; *operand; operand++) {
        if (!strings_contain(&names, *operand)) {
            AUTO_FREE char *list = strings_join(&names, ", ");
            return fail(error, "There is no probe \"%.60s\". The probes are: %s.", *operand, list);
        }
        strings_add_once(chosen, *operand);
    }
    return true;
}

static void run_group_probes(Session *session, const Strings *chosen, bool named)
{
    bool surveyed = false;
    for (const GroupProbe *const *probe = group_probes; *probe; probe++) {
        size_t open = session_open_count(session);
        if (!strings_contain(chosen, (*probe)->name))
            continue;
        if (open > 1) {
            if (!surveyed)
                topology_survey(session);
            surveyed = true;
            (*probe)->measure_group(session, EFFORT_FULL);
        } else if (named) {
            report_incident(session->report, INCIDENT_UNAVAILABLE, NO_DEVICE, (*probe)->name,
                            "This probe needs two GPUs, and %s open.",
                            open ? "only one is" : "none is");
        }
    }
}

/* A slow GPU is what was asked to be shown, but a probe that broke did not do what was asked. */
static int status_of(const Report *report)
{
    if (report->measurements.count == 0)
        return EXIT_UNKNOWN;
    FOR_EACH(incident, report->incidents)
        if (incident->kind == INCIDENT_WRONG_DATA || incident->kind == INCIDENT_HANG ||
            incident->kind == INCIDENT_CRASH || incident->kind == INCIDENT_LOST)
            return EXIT_PROBLEMS;
    return EXIT_HEALTHY;
}

static int measure(const Options *options, const Strings *chosen, Error *error)
{
    AUTO_REPORT Report *report = report_new("bench");
    FOR_EACH(name, *chosen)
        bench_add_probe(report, name);
    Session *session = session_start(report, &options->plan, error);
    if (!session)
        return EXIT_USAGE;
    session_open(session);
    for (const Probe *const *probe = probes; *probe; probe++)
        if (strings_contain(chosen, (*probe)->name))
            probe_dispatch(session, *probe, EFFORT_FULL, NULL);
    run_group_probes(session, chosen, options->operand_count > 0);
    session_end(session);

    if (!deliver(&report, options, stdout, error))
        return EXIT_USAGE;
    return status_of(report);
}

static int run(const Options *options, Error *error)
{
    Catalogue all = catalogue();
    AUTO_STRINGS Strings chosen = {0};
    int status = EXIT_USAGE;
    if (choose(options, &all, &chosen, error))
        status = wants_list ? print_list(options, &all, error) : measure(options, &chosen, error);
    free(all.items);
    return status;
}

const Command bench_command = {
    .name = "bench",
    .operands = "[PROBE...]",
    .summary = "Show how the GPU works inside, with curves and what they mean",
    .details = "With no PROBE it runs all that --list shows first.\n\n"
               "Exit status: 0 measured, 1 a GPU failed or gave a wrong result, 2 bad usage, 3 "
               "nothing could be measured.",
    .takes = TAKES_JSON | TAKES_OUTPUT | TAKES_IGNORE | TAKES_SESSION,
    .options = own_options,
    .take_option = take_option,
    .run = run,
};
