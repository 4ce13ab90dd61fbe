#!/bin/sh
# Plays the examiner in the demo. It is a script that knows one test, and calls no model.
printf '%s\n' '# "every result is on some page"' 'set -- 21; test "$(. ./pages.sh)" = 3' > tests/last-page.sh
echo '{"status": "done", "summary": "The 21st result is on no page."}'
