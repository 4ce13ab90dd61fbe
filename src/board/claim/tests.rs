use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::action::{Accept, Answer, Renew, Return, Throw};
use super::*;

fn mark(time: i64, clone: &str) -> Mark {
    let (time, clone) = (Stamp::from_unix(time), CloneId::of(&[clone.as_bytes()]));
    Mark {
        plan: PlanPath::root(),
        time,
        nonce: Nonce::random(),
        clone,
        decided: Decided::Local,
    }
}

fn row() -> RowId {
    "1e10".parse().unwrap()
}

fn throw(seat: &str, adopt: bool, reopen: Reopen) -> Action {
    Action::Throw(Throw {
        adopt,
        reopen,
        ..claim_at(seat, "first")
    })
}

/// A claim whose base, proof and scope are all made from `version`.
fn claim_at(seat: &str, version: &str) -> Throw {
    let hash = ProofHash::of(&[version.as_bytes()]);
    Throw {
        paths: vec!["*".parse().unwrap()],
        allow: vec![Doubt::NoChange],
        scope: Some(hash),
        base: Some(hash.to_string().parse().unwrap()),
        ..Throw::new(row(), seat.parse().unwrap(), Span::seconds(100), hash)
    }
}

fn give_back(seat: &str) -> Return {
    Return::new(row(), seat.parse().unwrap())
}

fn accept(seat: &str, claim: Option<Nonce>) -> Action {
    let proven = Proven {
        commit: "1".repeat(40).parse().unwrap(),
        branch: Some("null".to_owned()),
        receipt: "pass".to_owned(),
    };
    Action::Accept(Accept {
        row: row(),
        seat: seat.parse().unwrap(),
        claim,
        proof: ProofHash::of(&[]),
        proven,
    })
}

fn after(state: &State, action: &Action, time: i64) -> State {
    State::At(decide(state, action, mark(time, "here")).unwrap())
}

#[test]
fn a_lease_ends_on_its_second_here_and_after_the_grace_elsewhere() {
    let held = after(&State::Empty, &throw("a", false, Reopen::Never), 0);
    for (time, clone, is_adopted) in [
        (99, "here", false),
        (100, "here", true),
        (399, "there", false),
        (400, "there", true),
    ] {
        assert_eq!(
            decide(&held, &throw("b", true, Reopen::Never), mark(time, clone)).is_ok(),
            is_adopted,
            "{time} {clone}"
        );
    }
}

/// `status` and `log` take two to three times as long on records that need the YAML scanner.
#[test]
fn an_everyday_claim_is_read_without_the_scanner() {
    let throw = Action::Throw(Throw {
        paths: vec!["src/search/**".parse().unwrap()],
        ..claim_at("a", "first")
    });
    let mut mark = mark(0, "here");
    // A random one could be all digits, and would then be quoted.
    mark.nonce = "a".repeat(32).parse().unwrap();
    let message = decide(&State::Empty, &throw, mark).unwrap().encode().unwrap();
    let (_, body) = message.split_once("\n\n").unwrap();
    assert!(crate::base::yaml::is_read_the_short_way(body), "{body}");
}

#[test]
fn only_a_receipt_as_new_as_the_completion_reopens_a_row() {
    let completed = after(&State::Empty, &accept("a", None), 50);
    let receipt = |time| Reopen::IfLandedBy(Stamp::from_unix(time));
    for (reopen, is_taken) in [
        (Reopen::Never, false),
        (receipt(49), false),
        (receipt(50), true),
        (Reopen::Always, true),
    ] {
        assert_eq!(
            decide(&completed, &throw("b", true, reopen), mark(9000, "here")).is_ok(),
            is_taken,
            "{reopen:?}"
        );
    }
}

#[test]
fn a_replayed_reopening_does_not_undo_a_later_completion() {
    let seen = after(&State::Empty, &accept("a", None), 0);
    let State::At(reopened) = after(&seen, &throw("b", false, Reopen::Always), 1) else {
        panic!()
    };
    let later = after(&seen, &accept("c", None), 2);
    for (now, applies) in [(&seen, true), (&later, false)] {
        let action = Action::behind(&reopened, &seen, now).unwrap();
        assert_eq!(decide(now, &action, reopened.mark.clone()).is_ok(), applies);
    }
}

#[test]
fn the_first_claim_pins_the_work_until_the_row_is_completed() {
    let work = |state: &State| state.claim().unwrap().work.clone();
    let first = after(&State::Empty, &claim_at("a", "first").into(), 0);
    let on_topic = Return {
        branch: Some("topic".to_owned()),
        ..give_back("a")
    };
    let second = after(&after(&first, &on_topic.into(), 1), &claim_at("b", "second").into(), 2);
    let adopted = after(
        &second,
        &Throw {
            adopt: true,
            ..claim_at("c", "third")
        }
        .into(),
        900,
    );
    assert_eq!(
        work(&adopted),
        Work {
            branch: Some("topic".to_owned()),
            ..work(&first)
        }
    );
    let completed = after(&adopted, &accept("c", adopted.claim().map(|claim| claim.id)), 901);
    assert_eq!(work(&completed), work(&adopted));
    let again = Action::Throw(Throw {
        reopen: Reopen::Always,
        ..claim_at("d", "fourth")
    });
    assert_eq!(
        work(&after(&completed, &again, 902)),
        work(&after(&State::Empty, &again, 902))
    );
}

#[test]
fn a_question_stops_claims_until_it_is_answered_once() {
    let claim = Action::from(claim_at("a", "first"));
    let ask = Return {
        question: Some("which port?".to_owned()),
        ..give_back("a")
    };
    let waiting = after(&after(&State::Empty, &claim, 0), &ask.into(), 1);
    assert!(matches!(
        decide(&waiting, &claim, mark(2, "here")),
        Err(Refusal::NeedsPerson { .. })
    ));

    let answer = Action::from(Answer::new(row(), None, "8080".to_owned()));
    let answered = after(&waiting, &answer, 3);
    let record = answered.record().unwrap();
    assert_eq!(&Record::decode(&record.encode().unwrap()).unwrap(), record);
    let replayed = Action::behind(record, &waiting, &waiting).unwrap();
    assert_eq!(&decide(&waiting, &replayed, record.mark.clone()).unwrap(), record);
    assert!(matches!(
        decide(&answered, &answer, mark(4, "here")),
        Err(Refusal::NoQuestion { .. })
    ));

    let handed_on = after(&after(&answered, &claim, 5), &give_back("a").into(), 6);
    assert_eq!(
        after(&handed_on, &claim, 7).claim().unwrap().answer,
        record.claim().unwrap().answer
    );
}

#[test]
fn a_checkpoint_outlives_plain_renewals_and_a_return_without_a_note() {
    let renew = Renew::new(row(), "a".parse().unwrap(), Span::seconds(7));
    let noted = Renew {
        note: Some("half way".to_owned()),
        ..renew.clone()
    };
    let held = after(
        &after(&State::Empty, &claim_at("a", "first").into(), 0),
        &noted.into(),
        1,
    );
    let held = after(&held, &renew.into(), 2);
    assert_eq!(held.claim().unwrap().checkpoint(), Some("half way"));
    let next = after(
        &after(&held, &give_back("a").into(), 3),
        &claim_at("b", "first").into(),
        4,
    );
    assert_eq!(next.claim().unwrap().note.as_deref(), Some("half way"));
    assert_eq!(next.claim().unwrap().checkpoint(), None);
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_record_reads_back_and_replays_to_itself(
        seat in "null|true|~|1e3|'|a: b|#x|[!-~é日]{1,40}",
        note in "null|[!-~é日][ -~é日]{0,80}",
    ) {
        let held = after(&State::Empty, &throw(&seat, false, Reopen::Never), 0);
        let actions = [
            Renew { note: Some(note.clone()), ..Renew::new(row(), seat.parse().unwrap(), Span::seconds(7)) }.into(),
            Return { question: Some(note.clone()), branch: Some(seat.clone()), ..give_back(&seat) }.into(),
            Return { note: Some(note), force: true, ..give_back("boss") }.into(),
            accept(&seat, held.claim().map(|claim| claim.id)),
            throw(&seat, true, Reopen::Never),
        ];
        for action in actions {
            let record = decide(&held, &action, mark(500, "here")).unwrap();
            let message = record.encode().unwrap();
            prop_assert_eq!(&Record::decode(&message).unwrap(), &record);
            prop_assert_eq!(is_over(&message), record.claim().unwrap().expires().is_none());
            prop_assert!(action.is_met_by(&record));
            let again = decide(&held, &Action::behind(&record, &held, &held).unwrap(), record.mark.clone());
            prop_assert_eq!(again.unwrap(), record);
        }
    }
}
