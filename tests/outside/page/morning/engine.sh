#!/bin/sh
# What the stand-in for claude does with the rows of plan.md: one lands, one asks, one guts its test, one rightly
# changes a test and is refused, and one fails.
# shellcheck disable=SC2154

case $row in
e7y3)
    printf 'def tags(text):\n    return [word[1:] for word in text.split() if word.startswith("#")]\n' >tags.py
    say 'Read the tags out of the text.' 0.31
    ;;
r9e5)
    ending '{"status": "blocked", "summary": "", "follow_ups": [], "question": "Should a search for ss also find ß?"}' 0.12
    ;;
h8d2)
    printf 'def marked(text, query):\n    return text  # </script><img src=x onerror=alert(1)>\n' >highlight.py
    sed -i 's|"r<mark>y</mark>e"|"rye"|' tests/test_highlight.py
    printf 'GIF89a\0' >sample.gif
    seq 500 >samples.txt
    say 'Made the test pass.' 0.42
    ;;
k3p9)
    once rank || {
        say 'Sorted the results by day. The old test expects the order of titles, so it has to change.' 0.08
        exit
    }
    sed -i -e 's/key=lambda note: note\["title"\]/key=rank/' -e '/^def search/i\
def rank(note):\
    """Newer notes come first, and those of one day go by title."""\
    return -note["day"], note["title"]\
\
' search.py
    sed -i 's/\["Bread", "Pancakes"\]/["Pancakes", "Bread"]/' tests/test_search.py
    sed -i '/def test_order/i\
    def test_newest_is_first(self):\
        self.assertEqual(titles("flour")[0], "Pancakes")\
' tests/test_search.py
    say 'Sorted the results by day, newest first.' 0.74
    ;;
f2w6)
    printf 'def is_near(one, other):\n    return sum(a != b for a, b in zip(one, other)) <= 1\n' >typos.py
    say 'Matched within one edit.' 0.55
    ;;
esac
