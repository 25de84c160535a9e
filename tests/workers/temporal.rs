//! A Temporal server of a test's own.

use std::fs;
use std::net::TcpListener;
use std::process::{Command, Output};
use std::sync::atomic::{AtomicU16, Ordering};

use serde_json::Value;
use tempfile::TempDir;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::IntoRequest;
use temporalio_client::{Connection, ConnectionOptions, Url};
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::PollActivityTaskQueueRequest;

use crate::fixture::home::{Running, printed, until};

pub(crate) struct Temporal {
    port: u16,
    server: Option<Running>,
    database: TempDir,
}

impl Temporal {
    pub(crate) fn start() -> Self {
        let mut temporal = Self { port: free_port(), server: None, database: tempfile::tempdir().unwrap() };
        temporal.start_again();
        temporal
    }

    pub(crate) fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub(crate) fn kill(&mut self) {
        self.server = None;
    }

    pub(crate) fn lose_database(&mut self) {
        self.database = tempfile::tempdir().unwrap();
    }

    pub(crate) fn start_again(&mut self) {
        let mut command = Command::new("temporal");
        command.args(["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--namespace", "agents"]);
        command.arg("--port").arg(self.port.to_string()).arg("--db-filename").arg(self.database.path().join("db"));
        let mut server = Running::start(command);
        until("Temporal is ready", || {
            assert!(!server.has_ended(), "Temporal ended:\n{}", server.printed());
            self.run(&["activity", "list"]).status.success().then_some(())
        });
        self.server = Some(server);
    }

    fn run(&self, args: &[&str]) -> Output {
        let output = Command::new("temporal").args(args).args(["--address", &self.address()]).output();
        output.expect("`temporal` is on PATH, as .ci/workers sees to")
    }

    /// Runs one of Temporal's own commands, which must succeed.
    #[track_caller]
    pub(crate) fn ask(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert!(output.status.success(), "temporal {args:?}\n{}", printed(&output));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Posts a ticket of the test's own, and returns the worker's answer.
    pub(crate) fn deliver(&self, id: &str, ticket: &Value) -> String {
        let execute = ["activity", "execute", "--type", "rota-job", "--task-queue", "rota", "--activity-id", id];
        self.ask(&[&execute[..], &["--start-to-close-timeout", "1m", "--input", &ticket.to_string()]].concat())
    }

    /// Takes the next ticket as a worker would, and does nothing with it. Returns its activity's id.
    pub(crate) fn swallow_a_ticket(&self) -> String {
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let options = ConnectionOptions::new(Url::parse(&format!("http://{}", self.address())).unwrap());
            let mut server = Connection::connect(options.dns_load_balancing(None).build()).await.unwrap();
            let poll = PollActivityTaskQueueRequest {
                namespace: "default".into(),
                task_queue: Some(TaskQueue { name: "rota".into(), ..Default::default() }),
                ..Default::default()
            };
            server.poll_activity_task_queue(poll.into_request()).await.unwrap().into_inner().activity_id
        })
    }

    /// The ids of the activities that it knows, once there are `count`.
    pub(crate) fn activities(&self, count: usize) -> Vec<String> {
        until("Temporal lists the activities", || {
            let listed = self.ask(&["activity", "list", "--output", "jsonl"]);
            let id = |line| serde_json::from_str::<Value>(line).unwrap()["activityId"].as_str().unwrap().to_owned();
            Some(listed.lines().map(id).collect::<Vec<_>>()).filter(|ids| ids.len() == count)
        })
    }

    /// Every byte that it has stored.
    pub(crate) fn stored(&self) -> String {
        let files = fs::read_dir(self.database.path()).unwrap().flat_map(|file| fs::read(file.unwrap().path()));
        files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
    }
}

/// Below the ports that the system hands out, so that no other test gets it while the server starts or is down.
fn free_port() -> u16 {
    static TRIED: AtomicU16 = AtomicU16::new(0);
    let first = 20_000 + (std::process::id() % 100) as u16 * 100;
    let mut untried = std::iter::repeat_with(|| first + TRIED.fetch_add(1, Ordering::SeqCst));
    untried.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}
