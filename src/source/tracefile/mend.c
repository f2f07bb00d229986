#include "source/tracefile/mend.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Valid JSON, and out of every range. */
#define NO_NUMBER "1e999"
#define BLOCK_BYTES 512

enum { QUOTE = 1, ODD_OUTSIDE = 2, ODD_IN_STRING = 4 };

/* Every nan and inf begins with one of these letters, and neither true nor false holds one. */
static const unsigned char byte_kinds[256] = {
    [0] = ODD_OUTSIDE | ODD_IN_STRING,
    [1 ... 31] = ODD_IN_STRING,
    ['\\'] = ODD_IN_STRING,
    ['n'] = ODD_OUTSIDE,
    ['N'] = ODD_OUTSIDE,
    ['i'] = ODD_OUTSIDE,
    ['I'] = ODD_OUTSIDE,
    ['"'] = QUOTE,
};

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

/* Nearly every block needs no mending, and a loop without branches tells that quickly. One without
 * a quote may be part of a long value, which must be measured. */
static bool passes_unchanged(Mender *mender, const char *block, size_t length)
{
    unsigned in_string = mender->in_string, odd = mender->escaped || mender->word_length > 0;
    unsigned seen = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned kind = byte_kinds[(unsigned char)block[i]];
        odd |= kind >> in_string & ODD_OUTSIDE;
        in_string ^= kind & QUOTE;
        seen |= kind;
    }
    if (odd || !(seen & QUOTE))
        return false;
    mender->in_string = in_string;
    end_value(mender);
    return true;
}

size_t mend_json(Mender *mender, const char *piece, size_t length, char *mended)
{
    char *out = mended;
    for (size_t done = 0; done < length; done += BLOCK_BYTES) {
        size_t size = length - done < BLOCK_BYTES ? length - done : BLOCK_BYTES;
        const char *in = piece + done, *end = in + size;
        if (passes_unchanged(mender, in, size))
            out = mempcpy(out, in, size);
        else
            while (in < end)
                in = mender->in_string ? mend_string(mender, in, end, &out)
                                       : mend_bare(mender, in, end, &out);
    }
    if (mender->value_length > mender->longest)
        mender->longest = mender->value_length;
    return (size_t)(out - mended);
}
