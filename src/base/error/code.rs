//! Every kind of failure, with the name that `--json` reports and its one exit status.

use std::fmt;

use super::Advice;
use crate::base::hint::Hint;

/// How the program ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// The job is done.
    Done = 0,
    /// The request was refused, or the check failed.
    Refused = 1,
    /// Bad usage, or no such plan or entity.
    Usage = 2,
    /// The remote's answer is unknown, a publish is pending or other writers kept winning. Running it again is safe.
    Unknown = 3,
}

impl Exit {
    pub fn done_if(is_done: bool) -> Self {
        if is_done { Self::Done } else { Self::Refused }
    }
}

macro_rules! codes {
    ($($exit:ident { $($code:ident = $name:literal,)+ })+) => {
        /// A kind of failure. A few kinds share a name, because scripts already depend on it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code {
            $($($code,)+)+
        }

        impl Code {
            pub fn name(self) -> &'static str {
                match self {
                    $($(Self::$code => $name,)+)+
                }
            }

            pub fn exit(self) -> Exit {
                match self {
                    $($(Self::$code)|+ => Exit::$exit,)+
                }
            }
        }
    };
}

codes! {
    Refused {
        AlreadyRunning = "already-running",
        BadDraft = "bad-draft",
        BadList = "bad-list",
        BadRecord = "bad-record",
        Blocked = "blocked",
        BrokenBlock = "broken-block",
        CallLimit = "call-limit",
        CannotRun = "cannot-run",
        CheckoutFailed = "checkout-failed",
        ClaimLost = "claim-lost",
        CommitFailed = "commit-failed",
        Completed = "completed",
        Conflict = "conflict",
        Contradicted = "contradicted",
        DemoFailed = "demo-failed",
        Detached = "detached",
        Doubted = "doubted",
        EditRefused = "edit-refused",
        EngineFailed = "engine-failed",
        EngineMissing = "engine-missing",
        EngineUnfit = "engine-unfit",
        Flooded = "flooded",
        Gate = "gate",
        GitFailed = "git-failed",
        HeadMoved = "head-moved",
        Held = "held",
        HookRefused = "hook-refused",
        InTheWay = "in-the-way",
        Interrupted = "interrupted",
        LeftBranch = "left-branch",
        LoggedOut = "logged-out",
        MessageRefused = "message-refused",
        NeedsPerson = "needs-person",
        NeedsRecovery = "needs-recovery",
        NoChanges = "no-changes",
        NoClaim = "no-claim",
        NoCommand = "no-command",
        NoIdentity = "no-identity",
        NoReport = "no-report",
        NoResult = "no-result",
        NoRow = "no-row",
        NoSandbox = "no-sandbox",
        NoTasks = "no-tasks",
        NoUpstream = "no-upstream",
        NotHeld = "not-held",
        NotLanded = "not-landed",
        NotOwner = "not-owner",
        NotProven = "not-proven",
        NothingReady = "nothing-ready",
        Outside = "outside",
        OutsidePaths = "outside-paths",
        OverBudget = "over-budget",
        PacketTooLong = "over-budget",
        Panicked = "panicked",
        PathsOverlap = "paths-overlap",
        PersonCommits = "person-commits",
        PlanEdited = "plan-edited",
        PlanUnclean = "plan-unclean",
        PlanUncommitted = "plan-uncommitted",
        ProofChanged = "proof-changed",
        ProofFailed = "proof-failed",
        ProofNotFound = "proof-not-found",
        ProofTimeout = "proof-timeout",
        ProviderUnavailable = "provider-unavailable",
        PushRefused = "push-refused",
        RateLimited = "rate-limited",
        ReadOnlyGit = "read-only-git",
        RemoteRefused = "remote-refused",
        RequestFailed = "request-failed",
        SchemaMismatch = "schema-mismatch",
        Secret = "secret",
        SetupFailed = "setup-failed",
        Shallow = "shallow",
        Stalled = "stalled",
        SuiteFailed = "suite-failed",
        TargetRewritten = "target-rewritten",
        TimedOut = "timed-out",
        TooLarge = "too-large",
        ToolDenied = "tool-denied",
        Truncated = "truncated",
        UnderWay = "under-way",
        Unfinished = "unfinished",
        UnknownRecord = "unknown-record",
        UnreadableRepository = "unreadable",
        UnsavedWork = "unsaved-work",
        Vanished = "vanished",
        VerifyFailed = "verify-failed",
        Waiting = "waiting",
        WriteFailed = "write-failed",
        WrongState = "wrong-state",
    }
    Usage {
        BadEngine = "bad-engine",
        BadRepository = "bad-repository",
        BadRequest = "bad-request",
        BadSettings = "bad-settings",
        Encoding = "encoding",
        ForeignPlan = "foreign-plan",
        InputTooLarge = "too-large",
        NoEntity = "no-entity",
        NoFile = "no-file",
        NoMilestone = "no-milestone",
        NoPlan = "no-plan",
        NoRemote = "no-remote",
        NoRepository = "no-repository",
        UnknownFormat = "unknown-format",
        UnreadableFile = "unreadable",
        Usage = "usage",
    }
    Unknown {
        Contended = "contended",
        PushPending = "push-pending",
        RemoteUnknown = "remote-unknown",
    }
}

impl Code {
    /// This code, with the next step that the user should take.
    pub fn advise(self, hint: impl Into<Hint>) -> Advice {
        Advice {
            code: self,
            hint: hint.into(),
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

crate::base::id::serialize_as_text!(Code);
