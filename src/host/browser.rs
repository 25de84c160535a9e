//! How a browser proves that it is the owner's.
//!
//! A one-time link gives it a cookie and a key. A browser sends its cookies to every port of a host,
//! so the cookie alone only reads pages. To change anything, the page's script also sends the key.

use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, Method, header};
use axum::response::{IntoResponse, Redirect, Response};
use rota::Result;

use super::guard::{same, text};
use super::{secret, storage};

const LINK_LIFE: Duration = Duration::from_secs(10 * 60);
/// The longest that browsers allow.
const COOKIE_SECONDS: u32 = 400 * 86_400;

pub(super) struct Browsers {
    /// As it stands in a `Cookie` header. Its name has the port, so that two services keep theirs apart.
    cookie: String,
    key: String,
    links: Mutex<Vec<(String, Instant)>>,
}

impl Browsers {
    /// The secrets are kept in the home, so that an open page outlives a restart.
    pub(super) fn load(home: &Path, port: u16) -> Result<Self> {
        let path = home.join("browser.key");
        let kept = match std::fs::read(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|cause| storage("read", &path, cause))?,
        };
        let is_secret = |word: &&str| word.len() == 64 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let (cookie, key) = match String::from_utf8_lossy(&kept).lines().filter(is_secret).collect::<Vec<_>>()[..] {
            [cookie, key] => (cookie.to_owned(), key.to_owned()),
            _ => renew(home, &path).map_err(|cause| storage("write", &path, cause))?,
        };
        Ok(Self { cookie: format!("rota_{port}={cookie}"), key, links: Mutex::default() })
    }

    /// The code of a new link.
    pub(super) fn invite(&self) -> String {
        let code = secret();
        let mut links = self.links.lock().unwrap_or_else(PoisonError::into_inner);
        links.retain(|(_, made)| made.elapsed() < LINK_LIFE);
        links.push((code.clone(), Instant::now()));
        code
    }

    /// Uses a link up, and answers with the cookie and the key.
    pub(super) fn enter(&self, code: &str) -> Option<Response> {
        let mut links = self.links.lock().unwrap_or_else(PoisonError::into_inner);
        let at = links.iter().position(|(link, made)| same(link, code) && made.elapsed() < LINK_LIFE)?;
        links.swap_remove(at);
        let cookie = format!("{}; HttpOnly; SameSite=Strict; Path=/; Max-Age={COOKIE_SECONDS}", self.cookie);
        let headers = [(header::SET_COOKIE, cookie.as_str()), (header::CACHE_CONTROL, "no-store")];
        Some((headers, Redirect::to(&format!("/#key={}", self.key))).into_response())
    }

    pub(super) fn admit(&self, method: &Method, headers: &HeaderMap) -> bool {
        // Another program's cookie may not be ASCII.
        let mut cookies =
            headers.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
        cookies.any(|cookie| same(cookie.trim_ascii(), &self.cookie))
            && (matches!(*method, Method::GET | Method::HEAD) || same(text(headers, "x-rota-key"), &self.key))
    }
}

fn renew(home: &Path, path: &Path) -> io::Result<(String, String)> {
    let cookie = secret();
    let key = secret();
    let mut draft = tempfile::NamedTempFile::new_in(home)?;
    draft.write_all(format!("{cookie}\n{key}\n").as_bytes())?;
    draft.persist(path)?;
    Ok((cookie, key))
}
