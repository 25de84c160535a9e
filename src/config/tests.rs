use std::path::Path;

use super::{Config, ConfigFile};

fn parse(text: &str) -> Result<Config, String> {
    Config::parse(Path::new("/h"), text).map_err(|error| error.to_string())
}

#[test]
fn each_example_in_the_starter_settings_is_sound() {
    let is_example = |line: &&str| line.starts_with('[') || line.contains(" = ");
    let lines =
        include_str!("starter.toml").lines().map(|line| line.strip_prefix("# ").filter(is_example).unwrap_or(line));
    let config = parse(&lines.collect::<Vec<_>>().join("\n")).unwrap();
    assert_eq!((config.agents.len(), config.settings.spill.limit), (3, Some(50_000)));
    assert_eq!(config.channel_programs(), [("notify", Some("sh")), ("phone", None)]);
}

#[test]
fn a_bom_crlf_and_letter_case_change_nothing() {
    let text = "\u{feff}max_runs = 2\r\n[spill]\r\nkeep = 'Forever'\r\n[agents.a]\r\nkind = 'Model'\r\napi = ' OpenAI'\r\nmodel = 'm'";
    let config = parse(text).unwrap();
    assert_eq!(config.settings.max_runs.unwrap().get(), 2);
    assert_eq!((config.settings.spill.keep.unwrap().0, config.agents.len()), (None, 1));
}

#[test]
fn a_relative_path_starts_at_the_home() {
    let settings = parse("writable = ['cache', '/var/cache', '~/.npm']").unwrap().settings;
    let paths: Vec<_> = settings.writable.iter().map(|place| place.within(Path::new("/h"))).collect();
    assert_eq!(paths, ["/h/cache".into(), "/var/cache".into(), dirs::home_dir().unwrap().join(".npm")]);
}

#[test]
fn each_key_of_the_top_is_sent_back_there_from_under_a_table() {
    let listing = toml::from_str::<ConfigFile>("unknown = 1").err().unwrap();
    // A build without workers refuses their table.
    let is_table = |key: &&str| *key == "workers" || parse(&format!("[{key}]")).is_ok();
    let keys: Vec<_> = listing.message().split('`').skip(3).step_by(2).filter(|key| !is_table(key)).collect();
    assert!(keys.contains(&"notify"), "{listing}");
    for key in keys {
        let told = parse(&format!("[spill]\n{key} = 1")).err().unwrap();
        assert!(told.contains("belongs at the top"), "{told}");
    }
}

#[test]
fn a_wrong_setting_is_told_with_its_place_and_the_way_out() {
    for (text, told) in [
        (
            "max_run = 2",
            r#"line 1, column 1 (max_run): There is no key "max_run". The nearest known one is "max_runs"."#,
        ),
        (
            "\u{feff}[spill]\r\nLimit = 2",
            r#"line 2, column 1 (spill.Limit): There is no key "Limit". The nearest known one is "limit""#,
        ),
        (
            "[agents.a]\nkind = 'acp'\ncomand = []",
            r#"(agents.a.comand): There is no key "comand". The nearest known one is "command""#,
        ),
        ("[spill]\nnotify = ['x']", "belongs at the top"),
        ("[spill]\nnetwork = 'none'", "belongs at the top"),
        ("[spill]\nkeep_chats = '30d'", "belongs at the top"),
        ("[goal]\nwritable = ['~/.npm']", "belongs at the top"),
        ("hidden = ['.env']", "(hidden): Write the whole path"),
        ("hidden = ['~/keys/*.pem']", "not expanded"),
        ("hidden_env = ['A_TOKEN, B_TOKEN']", "(hidden_env): Write one variable's name"),
        ("network = ['https://example.org']", "with no scheme"),
        ("max_runs = 0", "(max_runs): It must be a whole number above 0"),
        ("daily_tokens = -5", "(daily_tokens): It must be a whole number above 0"),
        ("spill.limit = '50kb'", "(spill.limit): It must be a whole number that is not negative"),
        ("turn_timeout = 60", "Write a duration in quotes"),
        ("goal.time = '0s'", "(goal.time): It must be more than 0"),
        ("goal.rounds = 100001", "from 1 to 100,000"),
        ("spill.keep = 'always'", r#"write "forever""#),
        ("writable = '~/.npm'", "It must be a list"),
        ("tasks_dir = '$HOME/tasks'", "Variables are not expanded"),
        ("notify = 'curl -d @-'", "Write a list of the program and its arguments"),
        ("[channels.a]\non = []", "(channels.a): It needs a url or a command"),
        ("[channels.a]\nurl = 'ntfy.example/mine'", "with https:// or http://"),
        ("[channels.a]\nurl = 'https://a.example'\nformat = 'teams'", r#""json", "ntfy", "slack", "discord""#),
        ("[channels.a]\nurl = 'https://a.example'\nheaders.Title = \"a\\nb\"", "no header can hold"),
        ("[channels.a]\ncommand = ['x']\non = ['failed']", r#"one of "needs_you", "goal_stopped""#),
        ("[channels.a]\ncommand = ['x']\nformat = 'slack'", "Remove format"),
        ("notify = ['x']\n[channels.notify]\ncommand = ['y']", "Give this one another"),
        ("turn_timeout = 1h", "line 1, column 16: This is not valid TOML"),
        ("default_agent = 'b'", "There is no [agents.b]"),
        ("\n[agents.a]\ncommand = ['x']", "line 2, column 1 (agents.a): It needs a kind"),
        ("[agents.a]\nkind = 'cli'", r#"The kind "cli" is not one of "model", "acp", "command""#),
        ("[agents.a]\nkind = 'command'\nmodel = 'm'", "takes no model"),
        ("[agents.a]\nkind = 'model'\napi = 'ollama'", "It needs the model's name"),
    ] {
        let error = parse(text).err().unwrap_or_default();
        assert!(error.starts_with("/h/config.toml") && error.contains(told), "{text}: {error}");
    }
}

#[test]
fn an_error_does_not_repeat_a_secret() {
    for text in
        ["[agents.a]\napi_key = 'sk-secret'", "[agents.a]\nenv = 'KEY=sk-secret'", "[agents.a]\nkey_env = sk-secret"]
    {
        assert!(!parse(text).err().unwrap().contains("sk-secret"));
    }
}

#[test]
fn a_fallback_is_another_model_agent_and_leads_to_no_circle() {
    let model = |name: &str, fallback: &str| {
        format!("[agents.{name}]\nkind = 'model'\napi = 'openai-responses'\nmodel = 'm'\nfallback = '{fallback}'\n")
    };
    let program = "[agents.p]\nkind = 'command'\ncommand = ['x']\n";
    for (text, told) in [
        (model("a", "b"), "(agents.a): There is no [agents.b] to be its fallback."),
        (model("a", "a"), "in a circle: a → a."),
        (model("a", "b") + &model("b", "c") + &model("c", "b"), "in a circle: a → b → c → b."),
        (model("a", "p") + program, r#""p" is a program"#),
        (format!("{program}fallback = 'a'"), "takes no fallback"),
    ] {
        let error = parse(&text).err().unwrap_or_default();
        assert!(error.contains(told), "{text}: {error}");
    }
}
