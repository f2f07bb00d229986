#include "source/tracefile/mend.h"

#include <string.h>
#include <strings.h>

/* Valid JSON, and out of every range. */
#define NO_NUMBER "1e999"

static char *end_word(Mender *mender, char *out)
{
    mender->word[mender->word_length] = '\0';
    mender->word_length = 0;
    const char *word = mender->word;
    bool number =
        !strcasecmp(word, "nan") || !strcasecmp(word, "inf") || !strcasecmp(word, "infinity");
    return stpcpy(out, number ? NO_NUMBER : word);
}

static void end_value(Mender *mender)
{
    if (mender->value_length > mender->longest)
        mender->longest = mender->value_length;
    mender->value_length = 0;
}

static const char *mend_string(Mender *mender, const char *in, const char *end, char **mended)
{
    const char *start = in;
    char *out = *mended;
    bool escaped = mender->escaped;
    while (in < end) {
        unsigned char byte = (unsigned char)*in++;
        if (escaped) {
            if (!byte || !strchr("\"\\/bfnrtu", byte))
                *out++ = '\\';
            escaped = false;
        } else if (byte == '"') {
            *out++ = '"';
            mender->in_string = false;
            break;
        } else {
            escaped = byte == '\\';
        }
        *out++ = (char)(byte < ' ' ? ' ' : byte);
    }
    mender->escaped = escaped;
    mender->value_length += (size_t)(in - start);
    *mended = out;
    return in;
}

static const char *mend_bare(Mender *mender, const char *in, const char *end, char **mended)
{
    char *out = *mended;
    while (in < end) {
        unsigned char byte = (unsigned char)*in++;
        if (byte >= '0' && byte <= '9' && mender->word_length == 0) {
            mender->value_length++;
            *out++ = (char)byte;
            continue;
        }
        if ((byte | ' ') >= 'a' && (byte | ' ') <= 'z' &&
            mender->word_length < sizeof mender->word - 1) {
            mender->word[mender->word_length++] = (char)byte;
            continue;
        }
        if (mender->word_length > 0)
            out = end_word(mender, out);
        end_value(mender);
        /* A crash leaves zero bytes at the end of a file. */
        *out++ = (char)(byte ?: ' ');
        while (in < end && *in == ' ')
            in++;
        if (byte == '"') {
            mender->in_string = true;
            break;
        }
    }
    *mended = out;
    return in;
}

size_t mend_json(Mender *mender, const char *piece, size_t length, char *mended)
{
    char *out = mended;
    for (const char *end = piece + length; piece < end;)
        piece = mender->in_string ? mend_string(mender, piece, end, &out)
                                  : mend_bare(mender, piece, end, &out);
    if (mender->value_length > mender->longest)
        mender->longest = mender->value_length;
    return (size_t)(out - mended);
}
