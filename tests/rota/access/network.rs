//! A closed network. Every server here is the test's own, and no name is looked up.
#![cfg(target_os = "linux")]

use std::net::UdpSocket;

use serde_json::json;

use super::site::FileServer;
use super::{allowed, notes, put, reply, results_with, round, shell};
use crate::fixture::home::{Home, script};

fn site(home: &Home) -> FileServer {
    put(home, "site/index.html", "Hello\n");
    FileServer::start(&home.root.join("site"))
}

/// Each way in which a program may ask for the server's page.
fn ways_to(host: &str) -> [String; 5] {
    [
        format!("curl -fs http://{host}/"),
        format!("curl -fs --proxytunnel http://{host}/"),
        format!("curl -fs --proxy socks5h://${{ALL_PROXY#http://}} http://{host}/"),
        format!("curl -fs --noproxy '*' http://{host}/"),
        format!("curl -fs http://{}/", host.replace("127.0.0.1", "localhost")),
    ]
}

#[test]
fn a_listed_host_is_reached_in_every_way_and_another_in_none() {
    let home = Home::new();
    let listed = site(&home);
    let other = site(&home);
    let attempts = [ways_to(&listed.host), ways_to(&other.host)].concat();
    let attempts: Vec<_> = attempts.iter().map(String::as_str).collect();

    assert_eq!(allowed(&home, &format!("network = ['{}']", listed.host), &attempts), attempts[..5]);
    assert_eq!(other.connections(), 0);
}

#[test]
fn udp_reaches_nothing_and_there_is_no_route_for_a_lookup_or_a_raw_packet() {
    let home = Home::new();
    let server = UdpSocket::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let send =
        |word| format!("bash -c 'echo {word} > /dev/udp/127.0.0.1/{port}'; tail -n +3 /proc/net/dev | cut -d: -f1");

    let closed = round(&home, "", &send("closed"), &["--network", &format!("localhost:{port}")]);
    round(&home, "", &send("open"), &[]);

    let mut first = [0; 16];
    let length = server.recv(&mut first).unwrap();
    assert_eq!(&first[..length], b"open\n");
    // The kernel gives each namespace a tunnel device for each tunnel module, all of them down.
    assert!(reply(&closed).contains("lo") && !reply(&closed).contains("eth"), "{closed}");
    assert_eq!(reply(&round(&home, "network = 'none'", "tail -n +2 /proc/net/route | wc -l", &[])), "0\n");
}

#[test]
fn a_denial_is_shown_once_with_its_host_and_the_way_to_allow_it() {
    let home = Home::new();
    let other = site(&home);
    let turn =
        round(&home, "network = 'none'", &format!("curl -s http://{0}/; curl -s http://{0}/; true", other.host), &[]);

    let notes = notes(&turn);
    assert!(notes.lines().count() == 1 && notes.contains(&other.host) && notes.contains("--network"), "{notes}");
}

#[test]
fn a_grant_replaces_the_agents_network_and_that_the_settings() {
    let home = Home::new();
    let sites = [site(&home), site(&home), site(&home)];
    let [of_settings, of_agent, granted] = sites.each_ref().map(|site| &site.host);
    let visit =
        format!("for host in {of_settings} {of_agent} {granted}; do curl -fso /dev/null $host && echo $host; done; :");
    let reached = |more: &str, flags: &[&str]| {
        home.set(&format!("network = ['{of_settings}']\n{}{more}", script(&visit)));
        let (task, _) = home.add_task("Visit", flags);
        home.json(&["task", "run", &task])["reply"].as_str().unwrap().trim().to_owned()
    };
    let agents = format!("network = ['{of_agent}']");

    assert_eq!(reached("", &[]), *of_settings);
    assert_eq!(reached(&agents, &[]), *of_agent);
    assert_eq!(reached(&agents, &["--network", granted]), *granted);
    assert_eq!(reached(&agents, &["--network", "all"]).lines().count(), 3);
}

#[test]
fn checks_and_gates_are_held_to_it_and_rotas_own_requests_are_not() {
    let home = Home::new();
    let other = site(&home);
    let visit = format!("curl -fs http://{}/", other.host);
    assert!(results_with(&home, "network = 'none'", [shell(&visit)])[0].contains("exit status"));

    home.set(&format!("network = 'none'\n{}", script("echo GOAL MET")));
    home.exits(3, &["goal", "start", "Try", "--rounds", "1", "--check", &visit]);
    let (task, _) = home.add_task("Gated", &["--when", &visit]);
    let run = home.json_exits(1, &["task", "run", &task]);

    assert!(run.to_string().contains(&format!("denied a connection to {}", other.host)), "{run}");
    assert_eq!(other.connections(), 0);
}

#[test]
#[ignore = "needs python3; run by .ci/access"]
fn a_chats_own_server_is_reached_by_its_later_commands_and_its_check_alone() {
    let serve = "echo own > index.html; python3 -m http.server -b 127.0.0.1 8000 >/dev/null 2>&1 &";
    let visit =
        "until curl -s localhost:8000; do sleep 0.05; done; curl -fs --noproxy '*' localhost:8000 && echo GOAL MET";
    let home = Home::new();
    let body =
        format!("case $ROTA_ROUND in 1) {serve} ;; 2) {visit} ;; *) curl -fs localhost:8000 || echo alone; esac");
    home.set(&format!("network = 'none'\n{}", script(&body)));
    let _service = home.serve();

    let check = "curl -fs localhost:8000 && touch reached && until [ -e go ]; do sleep 0.05; done";
    let mut goal = home.spawn(&["goal", "start", "Serve", "--rounds", "2", "--check", check]);
    crate::fixture::home::until("the check has reached it", || home.work.join("reached").exists().then_some(()));
    let (other, _) = home.add_task("Other", &[]);
    assert_eq!(home.json(&["task", "run", &other])["reply"], json!("alone\n"));
    put(&home, "work/go", "");
    assert!(goal.wait().success());
}

#[test]
fn a_closed_network_is_refused_with_full_access_which_would_not_keep_to_it() {
    let home = Home::with_script("true");
    assert!(home.refused(&["chat", "new", "--full-access", "--network", "none"]).contains("Full access"));
}
