/* A pasted shell command, which tells how the output below it was made. */
#pragma once

#include "model/facts.h"

typedef struct {
    char *text;         /* without its prompt; NULL if no command was pasted */
    Facts *environment; /* the variables that bear on GPU speed, or NULL */
    int numa_node;      /* the one that numactl binds to, or -1 */
    bool launched;      /* by mpirun or the like, so perhaps on several hosts */
    bool runs_nothing;  /* it only sets variables, for the commands that follow */
} CommandLine;

#define NO_COMMAND_LINE ((CommandLine){.numa_node = -1})

/* The command on this line, past its prompt. NULL for output, and for prose about a command. */
const char *command_line_start(const char *line);
/* `exported` holds the variables that earlier commands set; export and unset change it. */
CommandLine command_line_parse(const char *text, Facts *exported);
/* The value of "-g 8", "-g8" or "--ngpus=8"; NULL if the option is not there. The value runs on to
 * the end of the command. */
const char *command_line_option(const CommandLine *command, const char *option);
void command_line_clear(CommandLine *command);

/* Records the variable if it is one that bears on GPU speed. */
void environment_set(Facts *environment, const char *name, const char *value);
