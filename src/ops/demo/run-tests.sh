#!/bin/sh
# The demo's test runner. It speaks TAP.
count=0 code=0
for test in tests/*.sh; do
    count=$((count + 1))
    # shellcheck disable=SC1090
    if (. "./$test"); then echo "ok $count - $test"; else echo "not ok $count - $test" && code=1; fi
done
echo "1..$count"
exit $code
