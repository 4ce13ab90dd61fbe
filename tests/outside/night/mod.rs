//! `run` with the real agent programs, against a scripted model.

mod built_in;
mod configured;
mod examiner;
