//! Git runs the pre-push hook for `--dry-run` too, and does not tell it so. The command line does.

use crate::base::context::Context;
use crate::base::process::{Child, Scope};
use crate::base::text;

/// Hook managers put a few processes between git and us.
const MOST_ANCESTORS: usize = 12;

/// Whether the `git push` that started this process is a dry run. False when that cannot be told.
pub fn is_dry_run(context: &Context) -> bool {
    let parent = describe(context, std::os::unix::process::parent_id());
    std::iter::successors(parent, |(parent, _)| describe(context, *parent))
        .take(MOST_ANCESTORS)
        .find_map(|(_, words)| push_is_dry(&words))
        .unwrap_or_default()
}

/// A process's parent and its command line.
fn describe(context: &Context, pid: u32) -> Option<(u32, Vec<String>)> {
    if cfg!(target_os = "linux") {
        let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
        let parent = text::from_bytes(&stat)
            .rsplit(')')
            .next()?
            .split_whitespace()
            .nth(1)?
            .parse()
            .ok()?;
        let line = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
        return Some((parent, text::from_bytes(&line).split('\0').map(str::to_owned).collect()));
    }
    let ps = Child::new(context, "ps")
        .args(["-o", "ppid=", "-o", "args=", "-p", &pid.to_string()])
        .scope(Scope::Shared);
    let line = text::from_bytes(&ps.capture().ok()?.stdout).into_owned();
    let mut words = line.split_whitespace();
    Some((words.next()?.parse().ok()?, words.map(str::to_owned).collect()))
}

/// `None` unless the words are a `git push`.
fn push_is_dry(words: &[String]) -> Option<bool> {
    let mut words = words.iter().map(String::as_str);
    (words.next()?.rsplit('/').next()? == "git").then_some(())?;
    let mut word = words.next()?;
    while word.starts_with('-') {
        let takes_value = matches!(word, "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace");
        word = words.nth(usize::from(takes_value))?;
    }
    (word == "push").then(|| {
        words
            .take_while(|word| *word != "--")
            .fold(false, |dry, word| match word.strip_prefix('-') {
                Some(long) if long.starts_with("-no-dr") => false,
                Some(long) if long.starts_with('-') => dry || long.starts_with("-dr"),
                // What follows `-o` is its value.
                Some(letters) => dry || letters.split('o').next().is_some_and(|letters| letters.contains('n')),
                None => dry,
            })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dry_run_is_told_however_it_is_spelled() {
        for (line, expected) in [
            ("git push --dry-run", Some(true)),
            ("/usr/bin/git -C dir -c a=b push origin -fn", Some(true)),
            ("git push --dry", Some(true)),
            ("git push -n --no-dry-run", Some(false)),
            ("git push -onotify --no-thin origin main", Some(false)),
            ("git shadow push --from-hook origin", None),
            ("sh push -n", None),
        ] {
            assert_eq!(push_is_dry(&shell_words::split(line).unwrap()), expected, "{line}");
        }
    }
}
