//! How a `command` agent's turn ends: its cause, and whether it is an outage.

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::Value;

use crate::fixture::home::{Home, script, until};

fn patient(body: &str) -> Home {
    Home::with_settings(&format!("patience = '6h'\n{}", script(body)))
}

fn stopped(body: &str) -> Value {
    patient(body).json_exits(3, &["goal", "start", "Paint", "--rounds", "1"])
}

/// In how many minutes the goal goes on.
fn minutes_of_wait(home: &Home) -> i64 {
    let _service = home.serve();
    let chat = home.json(&["goal", "start", "Paint", "--detach"])["chat"].as_str().unwrap().to_owned();
    let time = until("the goal waits", || {
        let goal = home.json(&["goal", "show", &chat]);
        assert_eq!(goal["state"], "active", "{goal}");
        goal["waiting"]["until"].as_str().map(|time| time.parse::<DateTime<Utc>>().unwrap())
    });
    (time - Utc::now()).num_minutes()
}

#[test]
fn with_nothing_on_standard_error_the_cause_is_the_end_of_standard_output() {
    let goal = stopped(r"seq 9000; printf '\033[31mNo seats are left\033[0m\n'; exit 1");
    let cause = goal["cause"].as_str().unwrap();
    assert!(cause.starts_with("sh ended with exit status 1.") && cause.ends_with("\nNo seats are left"), "{cause}");
    assert!(cause.len() < 2100);
}

#[test]
fn exit_status_75_waits_and_can_name_the_time() {
    assert!(minutes_of_wait(&patient("exit 75")) <= 5);
    assert!((85..=90).contains(&minutes_of_wait(&patient("echo Busy. Try again in 90m >&2; exit 75"))));
}

#[test]
fn a_limit_message_on_either_output_waits_until_its_time_in_its_zone() {
    let reset = (Utc::now() + TimeDelta::hours(5)).with_timezone(&chrono_tz::Asia::Kathmandu);
    let claude = format!("You've hit your 5-hour limit · resets {} (Asia/Kathmandu)", reset.format("%-I:%M%P"));
    let codex = format!("ERROR: You’ve hit your usage limit. Try again at {}.", reset.format("%-I:%M %p"));
    let in_its_own_zone = script(&format!("echo '{codex}' >&2; exit 1")) + "\nenv = { TZ = 'Asia/Kathmandu' }\n";
    for home in [
        patient(&format!("echo \"{claude}\"; echo A warning >&2; exit 1")),
        Home::with_settings(&format!("patience = '6h'\n{in_its_own_zone}")),
    ] {
        assert!((290..=300).contains(&minutes_of_wait(&home)));
    }
}

#[test]
fn a_wrong_key_or_a_reply_that_quotes_a_limit_is_no_outage() {
    assert_eq!(stopped("echo 'Failed to authenticate. API Error: 401 Invalid API key'; exit 1")["state"], "cut_short");
    assert_eq!(stopped("echo 'API Error: 529 Overloaded'")["blocker"]["code"], "round_limit");
}
