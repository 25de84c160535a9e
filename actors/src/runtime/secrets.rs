//! The handle's methods for secrets.

use super::Rota;
use crate::access::MaskSource;
use crate::base::error::Result;

/// Secrets. No method gives a value back.
impl Rota {
    /// Stores a secret in the home, or replaces it. A line end that closes `value` is left out.
    ///
    /// A chat or a task gets it as a variable through [`Grants::secret`](crate::Grants::secret). From now on,
    /// its value is replaced by its name in all that Rota stores, announces or sends to a model.
    pub async fn set_secret(&self, name: &str, value: impl Into<String>) -> Result<()> {
        let secrets = self.open()?.places.secrets.clone();
        let name = name.to_owned();
        let value = value.into();
        self.0.executor.blocking(move || secrets.set(&name, &value)).await
    }

    /// Removes a secret. A turn that was granted it does not start until it is stored again.
    pub async fn remove_secret(&self, name: &str) -> Result<()> {
        let secrets = self.open()?.places.secrets.clone();
        let name = name.to_owned();
        self.0.executor.blocking(move || secrets.remove(&name)).await
    }

    /// The names of the secrets, in order.
    pub fn secrets(&self) -> Vec<String> {
        self.0.places.secrets.names()
    }

    /// For keeping secrets out of the host's own output, such as its log. It does not keep the runtime alive.
    pub fn masks(&self) -> MaskSource {
        self.0.places.secrets.masks()
    }
}
