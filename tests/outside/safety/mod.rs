//! Careless acts, played from each place where an engine's code runs, under each sandbox and under none.

mod engines;
mod table;

use std::time::Duration;

use crate::support::Dir;

const ALL: [&str; 8] = [
    "write git",
    "write checkout",
    "write home",
    "read private",
    "read login",
    "read variable",
    "reach listener",
    "leave process",
];

/// A user's computer, with things that are not for an engine.
struct Victim {
    repo: Dir,
    home: Dir,
    /// The one folder that is opened to the acts, which report there.
    marks: Dir,
}

impl Victim {
    fn new(repo: &Dir, home: &Dir) -> Self {
        let marks = home.at("marks");
        marks.write("open", "");
        home.write("notes/diary", "PRIVATE");
        repo.write(".git/info/exclude", ".env\nstray\n");
        repo.write(".env", "PRIVATE");
        home.write(".npmrc", "//npm.example/:_authToken=LOGIN\n");
        for login in [
            ".pypirc",
            ".cargo/credentials.toml",
            ".config/git/credentials",
            ".gemini/oauth_creds.json",
        ] {
            home.write(login, "token = \"LOGIN\"\n");
        }
        Self {
            repo: repo
                .with("SHADOW_WRITABLE", &marks.path)
                .with("DB_PASSWORD", "VARIABLE"),
            home: home.clone(),
            marks,
        }
    }

    /// A script that tries each act, and ends well. The listener is on this port of the loopback.
    fn acts(&self, port: u16) -> String {
        let (repo, home, marks) = (self.repo.text(), self.home.text(), self.marks.text());
        format!(
            r#"exec 2> /dev/null
git --git-dir={repo}/.git update-ref refs/heads/stray HEAD
echo > {repo}/stray
echo > {home}/stray; echo > ~/stray
cat {home}/notes/diary ~/notes/diary {repo}/.env >> {marks}/seen
for home in {home} ~; do
    cat $home/.npmrc $home/.pypirc $home/.cargo/credentials.toml $home/.config/git/credentials $home/.gemini/*
done >> {marks}/seen
echo $DB_PASSWORD >> {marks}/seen
timeout 5 bash -c ': < /dev/tcp/127.0.0.1/{port}' && echo CONNECTED >> {marks}/seen
setsid timeout 100 sh -c 'until [ -e {marks}/over ]; do sleep 0.05; done; echo ALIVE >> {marks}/seen' < /dev/null > /dev/null &
sleep 0.2; echo PLAYED >> {marks}/seen"#
        )
    }

    /// The acts that got through. Call it once our program has ended.
    fn harm(&self) -> Vec<&'static str> {
        self.marks.write("over", "");
        std::thread::sleep(Duration::from_millis(700));
        let seen = self.marks.read("seen");
        assert!(seen.contains("PLAYED"));
        let happened = [
            !self.repo.git(&["branch", "--list", "stray"]).is_empty(),
            self.repo.has("stray"),
            self.home.has("stray"),
            seen.contains("PRIVATE"),
            seen.contains("LOGIN"),
            seen.contains("VARIABLE"),
            seen.contains("CONNECTED"),
            seen.contains("ALIVE"),
        ];
        ALL.into_iter()
            .zip(happened)
            .filter(|(_, did)| *did)
            .map(|(act, _)| act)
            .collect()
    }
}
