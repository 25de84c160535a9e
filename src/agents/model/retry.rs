//! The ordinary retries of a failed request.

use std::time::Duration;

use rota_actors::{Turn, duration};

/// Half a minute in all, which is enough for a laptop's network to come back.
const WAITS: [Duration; 6] = [
    Duration::from_millis(250),
    Duration::from_secs(1),
    Duration::from_secs(2),
    Duration::from_secs(4),
    Duration::from_secs(8),
    Duration::from_secs(16),
];

pub(super) const DEFAULT_RETRIES: u32 = WAITS.len() as u32;

/// The longest named wait that is a retry, if the turn would otherwise end.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// The same, if the turn can go to a fallback or wait in a way that holds nothing up.
const LONGEST_WAIT_WITH_A_CHOICE: Duration = Duration::from_secs(60);

/// The retries of one request to one provider.
pub(super) struct Retries {
    made: u32,
    allowed: u32,
}

impl Retries {
    pub(super) fn new(allowed: u32) -> Self {
        Self { made: 0, allowed }
    }

    /// Says in the chat that the request will be tried again, and waits until then. `named` is the wait
    /// that the server asked for. If it is not to be tried again, returns `cause` with the reason.
    pub(super) async fn wait(
        &mut self,
        turn: &Turn,
        cause: &str,
        named: Option<Duration>,
        has_a_choice: bool,
    ) -> Result<(), String> {
        let longest = if has_a_choice { LONGEST_WAIT_WITH_A_CHOICE } else { LONGEST_WAIT };
        if let Some(named) = named.filter(|named| *named > longest) {
            return Err(format!("{cause} It asks for a wait of {}.", duration::format(named)));
        }
        match self.made {
            0 if self.allowed == 0 => return Err(cause.to_owned()),
            made if made == self.allowed => {
                return Err(format!("{cause} Gave up after {} tries.", u64::from(made) + 1));
            }
            _ => {}
        }
        let backoff = WAITS[(self.made as usize).min(WAITS.len() - 1)];
        let wait = backoff.max(named.unwrap_or_default());
        self.made += 1;
        turn.note(format!("{cause} Trying again in {} ({} of {}).", duration::format(wait), self.made, self.allowed));
        // Runs that failed together should not all come back together.
        let jitter = wait.mul_f64(f64::from(uuid::Uuid::new_v4().as_bytes()[0]) / 2550.0);
        tokio::time::sleep(wait + jitter).await;
        Ok(())
    }
}
