//! What commit messages say of rows.

use std::collections::{BTreeSet, HashMap};

use crate::base::id::RowId;
use crate::git::Oid;
use crate::git::history::Commit;

/// The rows that a message closes. `Closes` must start a line, an item of a list or a sentence, as in
/// `Closes ~ab12, ~cd34 and ~ef56`.
pub fn closed_by(message: &str) -> Vec<RowId> {
    let mut ids = Vec::new();
    for sentence in message.split(['\n', '.', ';', '(']) {
        let mut words = words(sentence);
        if words.next().is_some_and(|word| word.eq_ignore_ascii_case("closes")) {
            ids.extend(words.filter(|word| *word != "and").map_while(row_id));
        }
    }
    ids
}

/// The row that this commit of ours completes in the plan, by its subject: `Accept ~ab12: …` or `Land ~ab12: …`,
/// in any `commit.style`.
pub(super) fn completed_by(commit: &Commit) -> Option<RowId> {
    let words: Vec<_> = words(commit.subject()).collect();
    let is_verb = |word: &str| word.eq_ignore_ascii_case("accept") || word.eq_ignore_ascii_case("land");
    words
        .windows(2)
        .find_map(|pair| row_id(pair[1]).filter(|_| is_verb(pair[0])))
}

/// The rows that a commit closes or completes.
pub(super) fn rows_named_by(commit: &Commit) -> impl Iterator<Item = RowId> {
    closed_by(&commit.message).into_iter().chain(completed_by(commit))
}

/// For each of `commits`, which come before their parents, the rows whose work it may be: those that it names, or
/// else those that the next commit to name any does.
pub fn row_commits(commits: &[Commit]) -> HashMap<Oid, BTreeSet<RowId>> {
    let mut rows: HashMap<Oid, BTreeSet<RowId>> = HashMap::new();
    // The rows that were completed straight after a commit, with no work in between.
    let mut just_completed: HashMap<Oid, BTreeSet<RowId>> = HashMap::new();
    for commit in commits {
        let mut named: BTreeSet<_> = rows_named_by(commit).collect();
        let is_completion = completed_by(commit).is_some();
        if is_completion {
            named.extend(just_completed.remove(&commit.id).unwrap_or_default());
        }
        if !named.is_empty() {
            rows.insert(commit.id, named);
        }
        let own = rows.get(&commit.id).cloned().unwrap_or_default();
        for parent in commit.parents() {
            rows.entry(parent).or_default().extend(&own);
            if is_completion {
                just_completed.entry(parent).or_default().extend(&own);
            }
        }
    }
    rows
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '~');
    words.filter(|word| !word.is_empty())
}

fn row_id(word: &str) -> Option<RowId> {
    RowId::from_bare(word.strip_prefix('~')?.as_bytes())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_whole_ids_after_a_leading_closes_are_closed() {
        let message = "See ~zz99.\n\n* closes: ~ab12, ~cd34 and `~ef56`; not ~gh78. Closes ~ij901. Discloses ~kl23\n\
                       The next PR closes ~mn45\nPage it (closes ~op67)";
        let ids = super::closed_by(message);
        let ids: Vec<_> = ids.iter().map(|id| id.bare()).collect();
        assert_eq!(ids, ["ab12", "cd34", "ef56", "op67"]);
    }
}
