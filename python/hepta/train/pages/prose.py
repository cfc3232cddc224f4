"""Text to train on: English, words of other languages, numbers, codes and nonsense."""

import gzip
import re
import string
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

ACCENTED = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØŒÙÚÛÜßàáâãäåæçèéêëìíîïñòóôõöøœùúûüýÿ"
SYMBOLS = "‘’“”„«»–—•·†§¶©®™°±×÷µ½¼¾€£¥¢¿¡"
ALPHABET = " " + string.ascii_letters + string.digits + string.punctuation + ACCENTED + SYMBOLS

LANGUAGES = ["french", "ngerman", "spanish", "italian", "portuguese", "swedish", "danish"]
SHORT_WORDS = "à é è où là y o e de la le el und für på är så não só más l'été d'un è già"

# 9 stands for any digit, A for a capital, a for a small letter, H for a hexadecimal digit, and
# W and w for a word. A backslash keeps what follows.
PATTERNS = r"""9 99 99 999 9999 1999 1899 2099 9. 99. (9) [99] 9) (a) 9.9 9.99 99.99 999.99 9,999
    99,999.99 9.999,99 9,99 $9.99 $99 $999,999 €99,99 99€ £99.99 £9 ¥9999 99¢ 99% 9.9% -9.99 +99
    99:99 9:99:99 99/99/9999 9999-99-99 99.99.99 99-99 1999–99 (999) 999-9999 #9999 No. 99° 99°C
    ±9.9 9×9 9÷9 9µm 9½ 9¼ ¾ §99 ¶9 ©2099 W® W™ 9th 1st 2nd 3rd 99kg 9x AA-9999 A9 9A AA99 AAA
    AAAA A. A.A. A9A9AA 999AA99 AAA-999-A9 0xHHHH HHHHHHHH v9.9.9 w@w.com www.w.org w_w w.w()
    https://w.net/w?a=9&a=9 /w/w.aaa C:\\W w=9 w/w w-w W-W <w> {w} w[9] *w* ~9 w^9 `w` | & = + - —
    • · * † < > I II III IV VI VII VIII IX XI XIV XX ii iii iv vi Mr. Mrs. Dr. St. p. pp. etc.
    i.e., W: W's w... ¿W? ¡W! «w» „w“"""


def read_corpus(share: Path) -> dict[str, list[str]]:
    """Lists of sentences and of words, from the dictionaries installed under `share`."""
    corpus: dict[str, list[str]] = {"modern": [], "literary": []}
    for path in sorted(share.glob("wordnet/data.*")):
        for line in path.read_text("latin-1").splitlines():
            parts = line.partition(" | ")[2].split(";")
            corpus["modern"] += [
                p.strip(' "') for p in parts if len(p.split()) > 2 and "`" not in p
            ]
    for name, kind in (("jargon", "modern"), ("devil", "literary")):
        for path in share.glob(f"dictd/{name}.dict.dz"):
            text = gzip.decompress(path.read_bytes()).decode(errors="ignore")
            text = " ".join(re.sub(r"[{}_]", "", text).replace("--", "—").split())
            corpus[kind] += [s for s in re.split(r"(?<=[a-z][.?!]) ", text) if 9 < len(s) < 500]
    for language in ["american-english", *LANGUAGES]:
        for path in share.glob(f"dict/{language}"):
            encoding = "latin-1" if language == "swedish" else "utf-8"
            words = [w for w in path.read_text(encoding).split() if not w.endswith("'s")]
            if language in LANGUAGES:
                plain = [word for word in words if word.isascii()]
                accented = [word for word in words if not word.isascii()]
                words = [w for some in (plain, accented) for w in some[:: len(some) // 9000 + 1]]
            corpus[language] = words
    return {kind: entries for kind, entries in corpus.items() if entries}


class Writer:
    def __init__(self, corpus: dict[str, list[str]], alphabet: str, random: Random) -> None:
        self.corpus, self.random = corpus, random
        self.letters = alphabet.replace(" ", "")
        self.patterns, self.short_words = PATTERNS.split(), SHORT_WORDS.split()
        self.english = corpus["american-english"]
        self.names = [word for word in self.english if word[0].isupper()]
        self.foreign = [corpus[name] for name in LANGUAGES if name in corpus] or [self.english]

    def code(self) -> str:
        pick = self.random.choice
        pattern = pick(self.patterns)
        if re.search("[a-z]{2}|[b-uyz]\\.", pattern) and not re.search("[9@/]", pattern):
            return pattern

        def fill(found: re.Match[str]) -> str:
            if found[0][0] == "\\":
                return found[0][1]
            if found[0] in "Ww":
                word = pick(self.english).lower()[:9]
                return word.title() if found[0] == "W" else word
            kinds = {"9": "00123456789", "A": string.ascii_uppercase, "H": "0123456789ABCDEF"}
            return pick(kinds.get(found[0], string.ascii_lowercase))

        return re.sub(r"\\.|[9AHW]|(?<![a-z])[aw](?![a-z])", fill, pattern)

    def nonsense(self) -> str:
        letters = self.random.choice(
            [string.ascii_lowercase, string.ascii_letters, string.ascii_uppercase + string.digits]
            + [self.letters]
        )
        return "".join(self.random.choices(letters, k=self.random.randint(1, 9)))

    def sentence(self, kind: str) -> list[str]:
        pick, chance = self.random.choice, self.random.random
        count = range(self.random.randint(3, 10))
        if kind == "codes":
            return [self.code() if chance() < 0.7 else pick(self.english).title() for _ in count]
        if kind == "nonsense":
            return [self.nonsense() for _ in count]
        if kind == "foreign":
            language = pick(self.foreign)
            words = [pick(language if chance() < 0.8 else self.short_words) for _ in count]
        elif kind in self.corpus:
            words = pick(self.corpus[kind]).split()
        else:
            words = [pick(self.names if chance() < 0.4 else self.english) for _ in count]

        for i, word in enumerate(words):
            luck = chance()
            if luck < 0.02:
                words[i] = self.code()
            elif luck < 0.04:
                words[i] = pick(self.names)
            elif luck < 0.05:
                words[i] = word.upper()
            elif luck < 0.10 and word.isalpha():
                words[i] = word + pick(",,,,,,,,;;:")
            elif luck < 0.104 and word.isalpha():
                words[i] = word + pick(["'s", "s'", "—" + pick(self.english)])
        if chance() < 0.7:
            words[0] = words[0][:1].upper() + words[0][1:]
        if words[-1][-1].isalnum():
            words[-1] += pick("........,,,,;;:?!")
        if chance() < 0.1:
            marks = pick(['""', '""', '""', "''", "()"])
            words[0], words[-1] = marks[0] + words[0], words[-1] + marks[1]
        return words

    def words(self) -> Iterator[str]:
        """Endless words in one manner, starting in mid-sentence."""
        kinds = ["modern", "literary", "rare", "foreign", "codes", "nonsense"]
        kind = self.random.choices(kinds, [50, 16, 8, 9, 11, 6])[0]
        cases: list[Callable[[str], str]] = [str, str.upper, string.capwords]
        case = self.random.choices(cases, [88, 7, 5])[0]
        curly = self.random.random() < 0.4
        sentence = self.sentence(kind)
        del sentence[: self.random.randrange(len(sentence))]
        while True:
            for word in sentence:
                if curly and kind != "nonsense":
                    word = re.sub("^'", "‘", re.sub('^"', "“", word))
                    word = word.replace("'", "’").replace('"', "”")
                yield case(word)
            sentence = self.sentence(kind)
