#!/bin/sh
# Adds what else can need a person: doubted work, a leftover claim, a contradiction, a broken row and a damaged record.
set -eu

sed -i '/^### M2/i\
- [pending] old notes still open ~y5d0 | proof: cmd sh tests/read.sh\
- [pending] the cache is warmed ~j6s3 | proof: cmd sh tests/index.sh\
- [pending] notes can be exported ~q8m4 | proof: cmd test -f src/export\
- [pending] notes can be printed ~z2k7 | proof: cmd test -f src/print\
' PLAN.md
git commit -qam 'Add four rows'
git shadow throw y5d0 --by pi
printf 'accept:\n  strict: false\n' >shadow.yaml
git shadow accept y5d0 --by pi
rm shadow.yaml
git shadow throw j6s3 --by pi

sed -i -e '/~j6s3/s/pending/completed/' -e '/~q8m4/s/$/ | needs: ~none/' \
    -e '/^## Contradictions/a- ~x1c9 the brief says English only | the roadmap promises three languages' PLAN.md
echo '- 2026-12-01T15:00:00Z ~j6s3 PROOF sh tests/index.sh -> pass' >>PLAN.md
git commit -qam 'Edit the plan by hand'

journal=$(git for-each-ref --format='%(refname)' 'refs/shadow/board/*/j6s3')
git update-ref "${journal%/*}/z2k7" "$(git commit-tree -m 'no record' "$(git mktree </dev/null)")"
