//! A hint, in pieces that the page can mark up.

use serde::{Serialize, Serializer};

use crate::base::hint::{self, Argument, Command, Hint, hint};
use crate::base::text;

#[derive(Clone, Debug)]
pub struct Next(Hint);

/// What a command needs in order to find its plan from where the reader is.
#[derive(Clone, Debug, Default)]
pub struct Aim {
    /// For our own commands.
    pub arguments: Vec<Argument>,
    /// For git's, if they may be typed outside the repository.
    pub folder: Option<String>,
}

impl Aim {
    /// Aims the hint's commands, and those that its words have in backticks.
    pub fn next(&self, hint: Hint) -> Next {
        let aimed = hint.pieces().iter().map(|piece| match piece {
            hint::Piece::Words(words) => hint![self.words(words)],
            hint::Piece::Command(command) => {
                let mut command = command.clone();
                command.arguments.extend_from_slice(&self.arguments);
                hint![command]
            }
        });
        Next(aimed.fold(Hint::default(), Hint::then))
    }

    pub fn words(&self, words: &str) -> String {
        let aim = |(at, span): (usize, &str)| match (span.strip_prefix("git "), &self.folder) {
            _ if at % 2 == 0 => span.to_owned(),
            (Some(rest), _) if rest.starts_with("shadow ") => {
                let arguments = self.arguments.iter().map(|argument| format!(" {argument}"));
                span.to_owned() + &arguments.collect::<String>()
            }
            (Some(rest), Some(folder)) => format!("git -C {} {rest}", text::shell_word(folder)),
            _ => span.to_owned(),
        };
        words.split('`').enumerate().map(aim).collect::<Vec<_>>().join("`")
    }
}

/// A hint is a list of words and commands, and a command is a list of words and blanks.
#[derive(Serialize)]
#[serde(untagged)]
enum Piece {
    Words(String),
    Blank { blank: String },
    Command(Vec<Piece>),
}

impl Serialize for Next {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.pieces().iter().map(|piece| match piece {
            hint::Piece::Words(words) => Piece::Words(words.clone()),
            hint::Piece::Command(command) => Piece::Command(pieces_of(command)),
        }))
    }
}

/// Put together, the pieces are the command as `status` prints it.
fn pieces_of(command: &Command) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut words = Command::new(command.verb).to_string();
    for argument in &command.arguments {
        words.push(' ');
        let spelled = argument.to_string();
        if matches!(argument, Argument::Blank(_)) {
            pieces.push(Piece::Words(std::mem::take(&mut words)));
            pieces.push(Piece::Blank { blank: spelled });
        } else {
            words += &spelled;
        }
    }
    pieces.push(Piece::Words(words));
    pieces
}
