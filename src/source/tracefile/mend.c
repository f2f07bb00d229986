#include "source/tracefile/mend.h"

#include <ctype.h>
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

/* What follows a backslash is held in `word` until it is known to be an escape. False if the byte
 * shows that it is none; the byte is then still to be written. */
static bool continue_escape(Mender *mender, unsigned char byte, char **out)
{
    bool first = mender->word_length == 0;
    bool fits = first ? byte && strchr("\"\\/bfnrtu", byte) : isxdigit(byte);
    if (fits)
        mender->word[mender->word_length++] = (char)byte;
    else
        *(*out)++ = '\\';
    if (fits && mender->word[0] == 'u' && mender->word_length < strlen("u0000"))
        return true;
    *out = mempcpy(*out, mender->word, mender->word_length);
    mender->word_length = 0;
    mender->escaped = false;
    return fits;
}

static const char *mend_string(Mender *mender, const char *in, const char *end, char **mended)
{
    const char *start = in;
    char *out = *mended;
    while (in < end && mender->in_string) {
        if (mender->escaped) {
            in += continue_escape(mender, (unsigned char)*in, &out);
            continue;
        }
        unsigned char byte;
        do {
            byte = (unsigned char)*in++;
            *out++ = (char)(byte < ' ' ? ' ' : byte);
        } while (byte != '"' && byte != '\\' && in < end);
        mender->in_string = byte != '"';
        mender->escaped = byte == '\\';
    }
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
