use rota::{Grants, NewChat, Rota, TaskId};
use serde_json::json;

use super::Operation;
use crate::fixture::home::Home;
use crate::reliability::{Api, draft, names_in, open};

super::sweeps! {
    a_secret_that_is_replaced_is_the_old_or_the_new: ReplaceSecret,
    a_save_gives_its_grants_with_its_files_or_neither: Grant,
}

struct ReplaceSecret;

impl Operation for ReplaceSecret {
    async fn prepare(home: &Home) -> Self {
        let rota = open(home).await;
        rota.set_secret("KEY", "the old value").await.unwrap();
        rota.shutdown().await.unwrap();
        Self
    }

    async fn act(&self, _: &Home, api: &Api) -> Option<()> {
        api.post("/secrets", json!({"name": "KEY", "value": "the new value"})).await.ok().map(drop)
    }

    async fn check(&self, home: &Home, rota: &Rota, acknowledged: bool) -> &'static str {
        assert_eq!(names_in(&home.home.join("secrets")), ["KEY"]);
        let access = rota.access(NewChat::new(&home.work).grants(Grants::default().secret("KEY"))).await.unwrap();
        match access.secrets().next().unwrap().1 {
            "the new value" => "new",
            "the old value" if !acknowledged => "old",
            other => panic!("the secret is {other:?}"),
        }
    }
}

struct Grant(TaskId);

impl Operation for Grant {
    async fn prepare(home: &Home) -> Self {
        let rota = open(home).await;
        let task = rota.add_task(draft("Report", "Old.")).await.unwrap();
        rota.shutdown().await.unwrap();
        Self(task.id)
    }

    async fn act(&self, _: &Home, api: &Api) -> Option<()> {
        let edit = json!({"prompt": "New.", "grants": {"network": "none"}});
        api.ask(reqwest::Method::PATCH, &format!("/tasks/{}", self.0), edit).await.ok().map(drop)
    }

    async fn check(&self, _: &Home, rota: &Rota, acknowledged: bool) -> &'static str {
        let task = rota.task(&self.0).await.unwrap();
        let is_new = task.prompt == "New.";
        assert!(is_new || !acknowledged);
        assert_eq!(task.grants.network.is_some(), is_new);
        if is_new { "new" } else { "old" }
    }
}
