#include "model/sections/fleet_labels.h"

#include <stdlib.h>
#include <string.h>

/* How much of the files' paths is the folder that they all share. */
static size_t shared_folder_length(const Fleet *fleet)
{
    const char *first = NULL;
    size_t length = 0;
    for (size_t i = 0; i < fleet->server_count; i++) {
        const char *file = fleet->servers[i].file;
        if (file && !first) {
            first = file;
            length = strlen(file);
        }
        while (file && length > 0 &&
               (first[length - 1] != '/' || strncmp(file, first, length) != 0))
            length--;
    }
    return length;
}

/* A file's name loses one extension, and `folder_length` of its path or else all folders. */
static char *plain_name(const FleetServer *server, const size_t *folder_length)
{
    const char *host = server->host_name, *file = server->file;
    if (host && *host)
        return text_copy(host);
    if (!file || !*file)
        return text_copy("unnamed");
    const char *slash = strrchr(file, '/'), *base = slash ? slash + 1 : file;
    const char *dot = strrchr(base, '.'), *start = folder_length ? file + *folder_length : base;
    return dot && dot > base ? text_format("%.*s", (int)(dot - start), start) : text_copy(start);
}

static int count_use(json_t *uses, const char *name)
{
    int count = member_int(uses, name, 0) + 1;
    json_object_set_new_nocheck(uses, name, json_integer(count));
    return count;
}

static void label_server(FleetServer *server, size_t folder_length, const json_t *plain_uses,
                         json_t *uses)
{
    AUTO_FREE char *plain = plain_name(server, NULL);
    AUTO_FREE char *name =
        plain_name(server, member_int(plain_uses, plain, 0) > 1 ? &folder_length : NULL);
    server->label = text_copy(name);
    int use = server->superseded ? 1 : count_use(uses, name);
    while (use > 1) {
        free(server->label);
        server->label = text_format("%s#%d", name, use);
        server->renamed = true;
        use = count_use(uses, server->label) == 1 ? 1 : count_use(uses, name);
    }
}

void label_servers(Fleet *fleet)
{
    json_auto_t *plain_uses = json_object();
    json_auto_t *uses = json_object();
    for (size_t i = 0; i < fleet->server_count; i++) {
        AUTO_FREE char *name = plain_name(&fleet->servers[i], NULL);
        count_use(plain_uses, name);
    }
    size_t folder_length = shared_folder_length(fleet);
    for (size_t i = 0; i < fleet->server_count; i++)
        label_server(&fleet->servers[i], folder_length, plain_uses, uses);
}
