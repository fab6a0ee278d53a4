"""Our filters keep the records that SequenceFileInputFilter keeps."""

import json

import pytest
from cli import attempt, refusal, seqtool
from jvm import JavaError

FILTER = "org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFilter"

KEYS = [
    *[
        "",
        "a",
        "A",
        "ab",
        "aa",
        "aaa",
        "abab",
        "a b",
        "a.b",
        "a-b",
        "user7",
        "USER7",
        "_",
        "7",
        "k",
        "K",
        "s",
    ],
    *[
        "a\n",
        "a\r\n",
        "a\nb",
        "a\rb",
        "\na",
        "\n",
        "\r",
        "\r\n",
        "\t",
        " ",
        "\x0b",
        "\x0c",
        "\x00",
        "\x07",
        "\x1b",
    ],
    *["é", "É", "ß", "\u017f", "\u212a", "٣", "中", "😀", "\x85", "\xa0", "\u2028", "\u2029", "\u3000"],
    *[":", "<", "<a>", "~", "&", "-", "[", "]", "^", "$", "{", "}", "#", "\\", "!", "¿", "a{", "a]"],
]

# These have one meaning in Java that we must reproduce.
SUPPORTED = [
    *[
        "",
        "a",
        "a|ab",
        "a*",
        "a+?",
        "a{2}",
        "a{1,2}",
        "(ab)+",
        "(?:a|b)*",
        r"a\.b",
        "a.b",
        ".",
        ".*",
        "(?s).*",
    ],
    *[r"\d", r"\D", r"\w+", r"\W", r"\s", r"\S", r"[\d]", r"[^\w]", r"[\s\d]", r"[^\S\n]", r"user\d+"],
    *["(?i)a", "(?i)é", "(?i)k", "(?i)s", "(?i)[a-z]", "(?i)[^k]", "(?i:user)7", "(?iu)é"],
    *["^a$", "a$", r"\Aa\z", r"\p{L}", r"\p{Lu}", r"\p{Alpha}", r"\p{Lower}", r"\p{Upper}", r"\p{Punct}"],
    *["[a-c&&[^b]]", "[^a]", r"\x41", r"\u00e9", r"\x{1F600}", r"\t", "😀", "[😀é]"],
]

# These we may refuse, but must never give another meaning.
TRICKY = [
    *[
        "a$\n",
        r"a$\r\n",
        r"a\Z",
        r"a\Z\n",
        r"(?m)a$\nb",
        r"(?m)a$\rb",
        r"(?m)\n^a",
        r"(?m)a\n^",
        "(?d).",
        r"\R",
    ],
    *["[[:alpha:]]", r"(?U)\w", r"(?U)\d", "(?U)a+", r"\v", r"\V", r"\h", r"\H", r"\<a\>", "[a~~b]", "[+--]"],
    *[
        "a++a",
        "a*+",
        "a?+a",
        "a{1,2}+a",
        "(?>a|ab)",
        r"(a)\1",
        r"(?<x>ab)\k<x>",
        "(?=a).*",
        "(?!a).",
        ".(?<=a)b",
    ],
    *[r"\Qa.b\E", r"\Qa.b", r"[\Q]\E]", r"\0141", r"\cG", r"\e", r"\a", r"\ud83d\ude00", r"a\b.*", r"a\B."],
    *[
        "(?x) a b # note",
        "(?x)[a b]",
        r"(?x)a\ b",
        "(?iu)k",
        "(?iu)s",
        "(?iu)ß",
        r"(?i)\p{Lower}",
        r"(?i)\p{Lu}",
    ],
    *[
        r"\p{IsAlphabetic}",
        r"\p{IsHan}",
        r"\p{InGreek}|a",
        r"\p{javaLowerCase}",
        r"\P{Alpha}",
        r"\p{Space}",
        r"\pL",
    ],
    *[
        "[]a]",
        "[^]a]",
        "a]",
        "}",
        "[a-]",
        r"[\w-a]",
        "[a[b]]",
        "[^a[b]]",
        "[^a&&b]",
        "[a&&]",
        "[&]",
        "a(?i)b|a",
    ],
]

INVALID = ["(", "a)|(b", "[a", "*a", "a{2,1}", "a{", "a**", r"\y", "[b-a]", "(?P<x>a)", r"\p{Nothing}", "\\"]


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    records = (json.dumps({"key": key, "value": number}) + "\n" for number, key in enumerate(KEYS))
    (folder / "keys.jsonl").write_text("".join(records))

    classes = ["--key-class", "Text", "--value-class", "IntWritable"]
    seqtool("convert", folder / "keys.jsonl", "-o", folder / "keys.seq", *classes)
    return folder / "keys.seq"


def kept_by_hadoop(hadoop, path, kind, setting):
    prefix = "mapreduce.input.sequencefileinputfilter"
    settings = f"{prefix}.class={FILTER}${kind}", f"{prefix}.{setting}"
    return hadoop("ReadInput", "SequenceFileInputFilter", path, *settings)


@pytest.mark.parametrize("pattern", SUPPORTED + TRICKY)
def test_a_regex_has_javas_meaning(hadoop, keys, pattern):
    expected = kept_by_hadoop(hadoop, keys, "RegexFilter", f"regex={pattern}")
    ours = attempt("filter", keys, "--regex", pattern)

    acceptable = [(0, expected)] if pattern in SUPPORTED else [(0, expected), (2, "")]
    assert (ours.returncode, ours.stdout.decode()) in acceptable


@pytest.mark.parametrize("pattern", INVALID)
def test_a_regex_that_java_refuses_is_refused(hadoop, keys, pattern):
    with pytest.raises(JavaError, match="PatternSyntaxException"):
        kept_by_hadoop(hadoop, keys, "RegexFilter", f"regex={pattern}")

    assert refusal("filter", keys, "--regex", pattern, status=2)


@pytest.mark.parametrize("frequency", [1, 3, 7])
@pytest.mark.parametrize(("flag", "kind"), [("--percent", "PercentFilter"), ("--md5", "MD5Filter")])
def test_sampling_keeps_the_same_records(hadoop, keys, flag, kind, frequency):
    expected = kept_by_hadoop(hadoop, keys, kind, f"frequency={frequency}")

    assert expected
    assert seqtool("filter", keys, flag, frequency) == expected
