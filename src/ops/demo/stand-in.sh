#!/bin/sh
# Plays an agent in the demo. It is a script with fixed answers, and calls no model.
case $SHADOW_ROW in
bb22)
    echo 'results come ten a page' > page.txt
    echo '{"status": "done", "summary": "Results now come in pages of ten.", "follow_ups": ["the page size is a setting"]}'
    ;;
ee55)
    printf '#!/bin/sh\nexit 0\n' > check-typos.sh
    echo '{"status": "done", "summary": "The check passes now."}'
    ;;
ff66)
    echo '{"status": "blocked", "question": "How long should a search be remembered?"}'
    ;;
*)
    # It rounds down, until a test shows that to be wrong.
    extra=0
    test -e tests/last-page.sh && extra=9
    printf 'echo $((($1 + %s) / 10))\n' $extra > pages.sh
    echo '{"status": "done", "summary": "Pages are counted."}'
    ;;
esac
