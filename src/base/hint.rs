//! Advice as data: words, with the commands in them kept apart so that each front end can spell them its own way.

use std::fmt;

use crate::base::id::{PlanPath, RowId, Seat};
use crate::base::text;

/// Builds a [`Hint`] from words and commands: `hint!["run ", Command::new("lint"), " first"]`.
macro_rules! hint {
    ($($piece:expr),+ $(,)?) => {
        $crate::base::hint::Hint::default()$(.then($piece))+
    };
}
pub(crate) use hint;

/// The advice to do `first`, and then to repeat the command.
pub fn then_again(first: &str) -> String {
    format!("{first}, then run the same command again")
}

/// A sentence that may name commands. It displays as the command line spells it, with each command in backticks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hint(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Words(String),
    Command(Command),
}

/// One of our commands, with its arguments in the order in which they are typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    pub verb: &'static str,
    pub arguments: Vec<Argument>,
}

/// Flags are named without their dashes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    Row(RowId),
    Seat(Seat),
    Flag(&'static str),
    /// A positional argument, or the value of the flag before it.
    Word(String),
    /// A word that the reader must fill in, such as `NAME`.
    Blank(&'static str),
}

impl Hint {
    /// This hint, followed by more words, a command or another hint.
    pub fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.append(&mut more.into().0);
        self
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.0
    }

    /// The same words, with each command changed.
    pub fn map_commands(self, change: impl Fn(Command) -> Command) -> Self {
        let changed = self.0.into_iter().map(|piece| match piece {
            Piece::Command(command) => Piece::Command(change(command)),
            words @ Piece::Words(_) => words,
        });
        Self(changed.collect())
    }

    /// The sentence, with each command as `spell` words it.
    pub fn worded(&self, spell: impl Fn(&Command) -> String) -> String {
        let word = |piece: &Piece| match piece {
            Piece::Words(words) => words.clone(),
            Piece::Command(command) => spell(command),
        };
        self.0.iter().map(word).collect()
    }
}

impl Command {
    pub fn new(verb: &'static str) -> Self {
        Self {
            verb,
            arguments: Vec::new(),
        }
    }

    /// `throw --next --by SEAT`, which many hints end with.
    pub fn throw_next(seat: &Seat) -> Self {
        Self::new("throw").flag("next").by(seat)
    }

    pub fn row(self, row: RowId) -> Self {
        self.with(Argument::Row(row))
    }

    pub fn by(self, seat: &Seat) -> Self {
        self.with(Argument::Seat(seat.clone()))
    }

    /// `--by SEAT`, or `--by NAME` with a blank when the seat is not known.
    pub fn by_or_blank(self, seat: Option<&Seat>) -> Self {
        match seat {
            Some(seat) => self.by(seat),
            None => self.flag("by").blank("NAME"),
        }
    }

    /// Aimed at this plan from anywhere in the repository. The root's plan needs no flag.
    pub fn in_plan(self, plan: &PlanPath) -> Self {
        if *plan == PlanPath::root() {
            return self;
        }
        self.flag("plan").word(plan.as_str())
    }

    pub fn flag(self, name: &'static str) -> Self {
        self.with(Argument::Flag(name))
    }

    pub fn word(self, word: impl ToString) -> Self {
        self.with(Argument::Word(word.to_string()))
    }

    pub fn blank(self, name: &'static str) -> Self {
        self.with(Argument::Blank(name))
    }

    fn with(mut self, argument: Argument) -> Self {
        self.arguments.push(argument);
        self
    }
}

impl From<String> for Hint {
    fn from(words: String) -> Self {
        Self(vec![Piece::Words(words)])
    }
}

impl From<&str> for Hint {
    fn from(words: &str) -> Self {
        words.to_owned().into()
    }
}

impl From<Command> for Hint {
    fn from(command: Command) -> Self {
        Self(vec![Piece::Command(command)])
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(|command| format!("`{command}`")))
    }
}

/// A line that is safe to paste into a POSIX shell.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "git shadow {}", self.verb)?;
        self.arguments.iter().try_for_each(|argument| write!(f, " {argument}"))
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Row(row) => f.write_str(row.bare()),
            // Without the `=`, such a seat would be read as a flag.
            Self::Seat(seat) if seat.as_str().starts_with('-') => write!(f, "--by={}", seat.quoted()),
            Self::Seat(seat) => write!(f, "--by {}", seat.quoted()),
            Self::Flag(name) => write!(f, "--{name}"),
            Self::Word(word) => f.write_str(&text::shell_word(word)),
            Self::Blank(name) => f.write_str(&text::shell_word(name)),
        }
    }
}

crate::base::id::serialize_as_text!(Hint, Command);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_front_end_words_the_commands_and_a_shell_reads_them_back() {
        let seat = "it's $(me)".parse().unwrap();
        let command = Command::new("return")
            .row("ab12".parse().unwrap())
            .by(&seat)
            .flag("note")
            .blank("WHY NOT");
        let words = shell_words::split(&command.to_string()).unwrap();
        assert_eq!(
            words,
            [
                "git",
                "shadow",
                "return",
                "ab12",
                "--by",
                "it's $(me)",
                "--note",
                "WHY NOT"
            ]
        );
        let hint = hint!["run ", command, " now"];
        assert_eq!(
            hint.worded(|command| format!("the {} tool", command.verb)),
            "run the return tool now"
        );
    }
}
