#include "tasks/pages/prose.h"

#include <stdbool.h>

/* A rule's choices are parted by '|'. In them, <c is the rule c, ^c the same with capitals, 9 is
 * any digit and @ any capital letter. */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
static const char *const rules[128] = {
    ['S'] = "<C.|<C.|<C.|<O, <C.|<O, <C.|<C, <j <C.|<C; <C.|<C: <N, <N and <N.|<C (<X).|"
            "<P said that <C.|\"<C,\" wrote <P.|Why did <N <u <N?|<C - <j <C.",
    ['C'] = "<N <v <N|<N <v <N <p <N|<N <m <u <N|<N <d <v <N|<N was <a <p <N|<P <v <N <T|"
            "it is <a to <u <N|<q <n <v <N",
    ['N'] = "the <n|the <n|the <a <n|the <a <n|this <n|our <a <n|every <n|the <n of <N|"
            "<P's <n|<n <X|the <a, <a <n|their <n",
    ['O'] = "<T|however|meanwhile|in short|if <C|although <C|because <C|<p <N|for now",
    ['T'] = "at 19:39|on day 99|in 1999|after 99 hours|by <M 19|before dawn|last <M|within 9 weeks",
    ['X'] = "@@-9999|9@|@99|No. 999|@@@|9.9|@-99-@",
    ['H'] = "^a ^n|^n and ^n|The ^n of ^P|^a ^n ^n|Introduction|Conclusion|^n <X",
    ['I'] = "^a ^n: A Study of the ^n in the ^a ^n|Report <X on the ^a ^n|"
            "Towards the ^a ^n of ^P|The ^n, the ^n and the ^a ^n",
    ['B'] = "<X\t^a <n\t9 x\t$99.99|<X\t^n\t99 x\t$999.99|<X\t^n <n\t9 kg\t$9.99",
    ['P'] = "Amara|Bjorn|Captain Okafor|Dr. Quill|Esther|Fitzgerald|Gwen|Hiroshi|Ingrid|Jamal|"
            "Kowalski|Lucia|Mr. Vance|Nadia|Oswald|Priya|Uma|Xavier|Yusuf|Zelda|HALCYON|ORBIT",
    ['M'] = "January|February|March|April|June|July|August|September|October|November|December",
    ['q'] = "each|no|one|another|neither|any",
    ['j'] = "and|but|so|while|yet|unless|whereas",
    ['m'] = "will|may|must|should|cannot|could|didn't|would never",
    ['p'] = "of|in|near|under|beyond|with|without|for|from|across|behind|during|against|through",
    ['d'] = "quickly|seldom|finally|quietly|already|barely|jointly|often|officially|briefly",
    ['u'] = "adjust|examine|follow|justify|measure|protect|question|replace|deliver|organize|"
            "identify|weigh|fix|approve|borrow|explain|modify|unlock|watch|simplify",
    ['v'] = "crossed|changed|supplied|revealed|joined|exceeded|blocked|confirmed|required|"
            "overlooked|described|reflects|supports|includes|affects|avoids|amazed|gathered|"
            "illustrates|withdrew|kept|bought|found|lifted|transmitted|outweighs|verified",
    ['a'] = "ancient|brief|careful|distant|efficient|fragile|golden|heavy|idle|joint|keen|local|"
            "modern|narrow|official|public|quiet|rapid|silent|technical|urgent|vivid|western|"
            "young|frozen|complex|difficult|unexpected|long-range|well-known|preliminary|"
            "independent|remarkable|temporary|artificial|commercial|mountainous|small|full",
    ['n'] = "bridge|council|signal|harbour|engine|valley|network|journey|market|library|garden|"
            "committee|equipment|frequency|government|hypothesis|instrument|junction|kitchen|"
            "laboratory|message|neighbour|observation|platform|quarter|railway|schedule|traffic|"
            "umbrella|vehicle|warehouse|oxygen|yield|zone|analysis|budget|climate|delivery|"
            "evidence|festival|glacier|horizon|island|measurement|office|population|river|"
            "satellite|telescope|village|weather|experiment|battery|manuscript|lighthouse|"
            "communication|infrastructure|mill|firm|corner|film|puzzle|project|crew|map",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

static void expand(rng *r, char name, bool capitals, GString *out)
{
    const char *at = rules[(int)name];
    uint64_t choices = 1;
    for (const char *c = at; *c; c++)
        choices += *c == '|';
    for (uint64_t skip = rng_below(r, choices); skip; skip--)
        at = strchr(at, '|') + 1;
    size_t start = out->len;
    for (; *at && *at != '|'; at++)
        if (*at == '<' || *at == '^') {
            expand(r, at[1], *at == '^', out);
            at++;
        } else if (*at == '9' || *at == '@') {
            g_string_append_c(out, *at == '9' ? '0' + rng_below(r, 10) : 'A' + rng_below(r, 26));
        } else {
            g_string_append_c(out, *at);
        }
    char *first = out->str + start + (out->str[start] == '"');
    if (capitals)
        *first = g_ascii_toupper(*first);
}

static char *one(rng *r, char rule)
{
    GString *out = g_string_new(NULL);
    expand(r, rule, true, out);
    return g_string_free(out, FALSE);
}

char *prose_paragraph(rng *r, int words)
{
    enum { LETTERS_A_WORD = 6 };
    GString *out = g_string_new(NULL);
    do
        expand(r, 'S', true, out->len ? g_string_append_c(out, ' ') : out);
    while (out->len < (size_t)words * LETTERS_A_WORD);
    return g_string_free(out, FALSE);
}

char *prose_title(rng *r)
{
    return one(r, 'I');
}

char *prose_heading(rng *r)
{
    return one(r, 'H');
}

char *prose_bill_row(rng *r)
{
    return one(r, 'B');
}
