//! Chats in the database.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::{DateTime, SecondsFormat, Utc};
use rusqlite::Connection;
use rusqlite::types::Type;

use super::ledger::Spent;
use super::open_chats;
use super::prompt_parts;
use super::stored::{StoredChat, StoredEntry, StoredGoal, StoredTurn};
use crate::base::db::{Db, Json, Sql, int, json};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::{ChatId, TaskId};
use crate::value::{Chat, ChatFilter, Entry, TurnRecord, WaitingMessage};

/// One change to what is stored of a chat.
#[derive(Clone)]
pub(super) enum ChatWrite {
    Turn { turn: Arc<StoredTurn>, reply: Option<String> },
    ForgetTurn(u64),
    Entry { turn: u64, position: u64, entry: Arc<StoredEntry> },
    Message(u64, Arc<str>),
    ForgetMessage(u64),
    Spent(Spent),
    HistoryOf(ChatId),
}

/// A turn as a transcript needs it.
pub(super) struct Gist {
    pub(super) turn: StoredTurn,
    /// The two ends of its final reply.
    pub(super) reply: Option<String>,
}

pub(super) fn write_all(db: &Connection, chat: &StoredChat, writes: &[ChatWrite]) -> rusqlite::Result<()> {
    write_chat(db, chat).and_then(|()| write_rows(db, &chat.head.id, writes))
}

fn write_chat(db: &Connection, record: &StoredChat) -> rusqlite::Result<()> {
    let chat = &record.head;
    let at_work = chat.running || chat.run_wait.is_some();
    let in_play = !chat.archived && (at_work || chat.goal.as_ref().is_some_and(StoredGoal::is_unfinished));
    let is_out = chat.branch.as_ref().is_some_and(|branch| branch.is_out);
    let busy = at_work || is_out || chat.active_goal().is_some() || chat.awaits_service() || chat.waiting_messages > 0;
    let task = chat.task.as_ref().map(TaskId::as_str);
    let folder = chat.folder.to_string_lossy();
    let id = chat.id.as_str();
    let open = open_chats::row(record);
    let record = json(&record)?;
    // To set a flag rewrites its index, even if it keeps its value.
    let alone = "UPDATE chats SET record = ?2 WHERE id = ?1 AND archived = ?3 AND in_play = ?4 AND busy = ?5 \
                 AND (SELECT is_need, since FROM open_chats WHERE chat = ?1) IS (?6, ?7)";
    let (is_need, since) = open.unzip();
    if db.prepare_cached(alone)?.execute((id, &record, chat.archived, in_play, busy, is_need, since))? > 0 {
        return Ok(());
    }
    open_chats::index(db, &chat.id, open)?;
    db.run(
        "INSERT INTO chats (id, task, folder, archived, in_play, busy, record) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) \
         ON CONFLICT DO UPDATE SET archived = ?4, in_play = ?5, busy = ?6, record = ?7",
        (id, task, folder, chat.archived, in_play, busy, record),
    )
}

pub(super) fn write_rows(db: &Connection, chat: &ChatId, writes: &[ChatWrite]) -> rusqlite::Result<()> {
    let chat = chat.as_str();
    writes.iter().try_for_each(|write| match write {
        ChatWrite::Turn { turn, reply } => db.run(
            "INSERT INTO turns VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET reply = ?4, record = ?5",
            (chat, int(turn.number), turn.message.map(int), reply, json(&prompt_parts::cut_out(db, chat, turn)?)?),
        ),
        ChatWrite::ForgetTurn(turn) => {
            db.run("DELETE FROM entries WHERE chat = ? AND turn = ?", (chat, int(*turn)))?;
            db.run("DELETE FROM turns WHERE chat = ? AND number = ?", (chat, int(*turn)))
        }
        ChatWrite::Entry { turn, position, entry } => db.run(
            "INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?)",
            (chat, int(*turn), int(*position), json(&entry)?),
        ),
        ChatWrite::Message(number, text) => {
            db.run("REPLACE INTO inbox VALUES (?, ?, ?)", (chat, int(*number), &**text))
        }
        ChatWrite::ForgetMessage(number) => {
            db.run("DELETE FROM inbox WHERE chat = ? AND message = ?", (chat, int(*number)))
        }
        ChatWrite::Spent(spent) => spent.store(db),
        ChatWrite::HistoryOf(source) => {
            let pair = (chat, source.as_str());
            db.run("REPLACE INTO turns SELECT ?, number, message, reply, record FROM turns WHERE chat = ?", pair)?;
            db.run("REPLACE INTO prompt_parts SELECT ?, digest, text FROM prompt_parts WHERE chat = ?", pair)?;
            db.run("REPLACE INTO entries SELECT ?, turn, position, record FROM entries WHERE chat = ?", pair)
        }
    })
}

/// Removes all of a chat, and notes that what it has outside the database is yet to go.
pub(super) fn delete(db: &Connection, chat: &ChatId) -> rusqlite::Result<()> {
    let chat = [chat.as_str()];
    db.run("INSERT OR IGNORE INTO deleted_chats (id, task) SELECT id, task FROM chats WHERE id = ?", chat)?;
    for table in ["entries", "turns", "prompt_parts", "inbox"] {
        db.run(&format!("DELETE FROM {table} WHERE chat = ?"), chat)?;
    }
    db.run("DELETE FROM chats WHERE id = ?", chat)
}

fn not_found(chat: &str) -> Error {
    let chat = crate::base::limits::start_of(chat, 80);
    Error::new(
        ErrorKind::NotFound,
        format!("There is no chat {chat:?}, or it was deleted. List the chats to see their ids."),
    )
}

pub(super) async fn load(db: &Db, chat: &ChatId) -> Result<StoredChat> {
    let id = chat.clone();
    let mut found = db.read(move |db| db.records("SELECT record FROM chats WHERE id = ?", [id.as_str()])).await?;
    found.pop().ok_or_else(|| not_found(chat.as_str()))
}

pub(super) async fn list(db: &Db, filter: ChatFilter) -> Result<Vec<Chat>> {
    db.read(move |db| select(db, &filter)).await
}

pub(super) fn select(db: &Connection, filter: &ChatFilter) -> rusqlite::Result<Vec<Chat>> {
    let either = |choice: Option<bool>, yes, no| choice.map_or("TRUE", |chosen| if chosen { yes } else { no });
    let sql = format!(
        "SELECT record FROM chats WHERE {} AND {} AND {} ORDER BY position DESC LIMIT ? OFFSET ?",
        either(filter.archived, "archived", "NOT archived"),
        either(filter.of_task, "task IS NOT NULL", "task IS NULL"),
        if filter.in_play { "in_play" } else { "TRUE" },
    );
    let page = (filter.limit.map_or(-1, i64::from), filter.offset);
    db.rows(&sql, page, read_chat)
}

fn read_chat(row: &rusqlite::Row<'_>) -> rusqlite::Result<Chat> {
    row.get(0).map(|Json::<StoredChat>(record)| Chat::from(&record.head))
}

pub(super) async fn find(db: &Db, prefix: &str) -> Result<ChatId> {
    let start = prefix.trim().to_lowercase();
    if start.is_empty() {
        return Err(not_found(prefix));
    }
    let sql = "SELECT id FROM chats WHERE id >= ?1 AND id < ?1 || 'g' AND instr(id, ?1) = 1 LIMIT 2";
    match db.read(move |db| db.texts::<ChatId>(sql, [start])).await?.as_slice() {
        [] => Err(not_found(prefix)),
        [only] => Ok(only.clone()),
        [one, other, ..] => Err(Error::invalid(format!(
            "Several chats start with {prefix:?}, such as {one} and {other}. Give more of the id."
        ))),
    }
}

/// The chats that were at work when Rota last ended.
pub(super) async fn busy(db: &Db) -> Result<Vec<ChatId>> {
    db.read(|db| db.texts("SELECT id FROM chats WHERE busy", [])).await
}

/// The chats that are at work or have work waiting, newest first. Those of stopped goals are not read.
pub(super) async fn busy_chats(db: &Db) -> Result<Vec<Chat>> {
    let sql = "SELECT record FROM chats WHERE busy AND NOT archived ORDER BY position DESC";
    db.read(|db| db.rows(sql, [], read_chat)).await
}

const OF_TASK: &str = "SELECT id FROM chats WHERE NOT archived AND (task = ?1 OR instr(folder || ?3, ?2) = 1)";

fn of_task_values(task: &TaskId, folder: &Path) -> [String; 3] {
    [task.to_string(), folder.join("").to_string_lossy().into_owned(), std::path::MAIN_SEPARATOR.into()]
}

/// The unarchived chats of a task's runs, and those that work in its folder.
pub(super) async fn of_task(db: &Db, task: &TaskId, folder: &Path) -> Result<Vec<ChatId>> {
    let values = of_task_values(task, folder);
    db.read(move |db| db.texts(OF_TASK, values)).await
}

/// Notes that those are yet to be archived.
pub(super) async fn archive_later(db: &Db, task: &TaskId, folder: &Path) -> Result<()> {
    let values = of_task_values(task, folder);
    db.write(move |db| db.run(&format!("INSERT OR IGNORE INTO chats_to_archive {OF_TASK}"), values.clone())).await
}

/// The chats of ended runs, and the archived ones, that last changed before `time`. Each is given as that moment
/// and its id, and they go on from the one that is `after`.
pub(super) async fn ended_before(
    db: &Db,
    time: DateTime<Utc>,
    (moment, chat): (String, String),
    limit: u32,
) -> Result<Vec<(String, String)>> {
    // These are the very words of the index `chats_ended`.
    let changed = "iif(json_valid(record), json_extract(record, '$.chat.updated_at'), NULL)";
    let sql = format!(
        "SELECT {changed}, id FROM chats WHERE NOT busy AND (archived OR task IS NOT NULL) \
         AND {changed} BETWEEN ?1 AND ?3 AND ({changed} > ?1 OR id > ?2) ORDER BY {changed}, id LIMIT ?4"
    );
    let time = time.to_rfc3339_opts(SecondsFormat::Secs, true);
    db.read(move |db| db.rows(&sql, (moment, chat, time, limit), |row| row.try_into())).await
}

pub(super) async fn folders(db: &Db) -> Result<Vec<PathBuf>> {
    db.read(|db| db.texts("SELECT DISTINCT folder FROM chats WHERE NOT archived", [])).await
}

/// The oldest `limit` of the messages that wait.
pub(super) async fn inbox(db: &Db, chat: &ChatId, limit: usize) -> Result<Vec<WaitingMessage>> {
    let chat = chat.clone();
    let sql = "SELECT message, text FROM inbox WHERE chat = ? ORDER BY message LIMIT ?";
    db.read(move |db| {
        let values = (chat.as_str(), int(limit as u64));
        db.rows(sql, values, |row| {
            Ok(WaitingMessage { number: row.get::<_, i64>(0)?.unsigned_abs(), text: row.get(1)? })
        })
    })
    .await
}

pub(super) async fn turns_between(
    db: &Db,
    chat: &ChatId,
    after: u64,
    before: u64,
    limit: u32,
) -> Result<Vec<TurnRecord>> {
    let sql = "SELECT record FROM turns WHERE chat = ? AND number > ? AND number < ? ORDER BY number LIMIT ?";
    let chat = chat.clone();
    db.read(move |db| with_entries(db, &chat, db.records(sql, (chat.as_str(), int(after), int(before), limit))?)).await
}

pub(super) async fn latest_turns(db: &Db, chat: &ChatId, before: Option<u64>, limit: u32) -> Result<Vec<TurnRecord>> {
    let sql = "SELECT record FROM turns WHERE chat = ? AND number < ? ORDER BY number DESC LIMIT ?";
    let chat = chat.clone();
    let before = before.map_or(i64::MAX, int);
    let mut turns =
        db.read(move |db| with_entries(db, &chat, db.records(sql, (chat.as_str(), before, limit))?)).await?;
    turns.reverse();
    Ok(turns)
}

/// The same, with no entries.
pub(super) async fn turn_heads(db: &Db, chat: &ChatId, before: Option<u64>, limit: u32) -> Result<Vec<TurnRecord>> {
    let sql = "SELECT record FROM turns WHERE chat = ? AND number < ? ORDER BY number DESC LIMIT ?";
    let chat = chat.clone();
    let before = before.map_or(i64::MAX, int);
    db.read(move |db| {
        let turns: Vec<StoredTurn> = db.records(sql, (chat.as_str(), before, limit))?;
        let head = |turn| Ok(prompt_parts::put_back(db, chat.as_str(), turn)?.with_entries(Vec::new()));
        turns.into_iter().rev().map(head).collect()
    })
    .await
}

/// The turns that were in flight when Rota last ended, each with its last reply.
pub(super) async fn unended_turns(db: &Db, chat: &ChatId) -> Result<Vec<(StoredTurn, Option<String>)>> {
    // Only notices can have come after such a turn, and few of them.
    let sql = "SELECT record FROM turns WHERE chat = ? ORDER BY number DESC LIMIT 4";
    let chat = chat.clone();
    db.read(move |db| {
        let latest: Vec<StoredTurn> = db.records(sql, [chat.as_str()])?;
        let with_reply = |turn: StoredTurn| {
            let turn = prompt_parts::put_back(db, chat.as_str(), turn)?;
            let reply = turn.clone().with_entries(entries(db, &chat, turn.number)?).reply().map(str::to_owned);
            Ok((turn, reply))
        };
        latest.into_iter().rev().filter(|turn| turn.ending.is_none()).map(with_reply).collect()
    })
    .await
}

/// The turn that handled a message, once it has ended.
pub(super) async fn answer(db: &Db, chat: &ChatId, message: u64) -> Result<Option<TurnRecord>> {
    if !(1..=load(db, chat).await?.last_message).contains(&message) {
        return Err(Error::new(ErrorKind::NotFound, format!("The chat {chat} has no message {message}.")));
    }
    let chat = chat.clone();
    let sql = "SELECT record FROM turns WHERE chat = ? AND message = ?";
    let mut turns = db.read(move |db| with_entries(db, &chat, db.records(sql, (chat.as_str(), int(message)))?)).await?;
    Ok(turns.pop().filter(|turn| turn.ending.is_some()))
}

/// The latest turns and the owner's latest messages, newest first, each with the ends of its reply.
pub(super) async fn gist(db: &Db, chat: &ChatId, before: u64) -> Result<Vec<Gist>> {
    let sql = "SELECT record, reply FROM turns WHERE chat = ?1 AND number IN ( \
                   SELECT * FROM (SELECT number FROM turns WHERE chat = ?1 AND number < ?2 ORDER BY number DESC LIMIT 16) \
                   UNION SELECT * FROM (SELECT number FROM turns WHERE chat = ?1 AND message IS NOT NULL \
                                        AND +number < ?2 ORDER BY message DESC LIMIT 48)) \
               ORDER BY number DESC";
    let chat = chat.clone();
    db.read(move |db| {
        db.rows(sql, (chat.as_str(), int(before)), |row| {
            Ok(Gist { turn: row.get::<_, Json<_>>(0)?.0, reply: row.get(1)? })
        })
    })
    .await
}

fn with_entries(db: &Connection, chat: &ChatId, turns: Vec<StoredTurn>) -> rusqlite::Result<Vec<TurnRecord>> {
    let whole = |turn: StoredTurn| {
        let entries = entries(db, chat, turn.number)?;
        Ok(prompt_parts::put_back(db, chat.as_str(), turn)?.with_entries(entries))
    };
    turns.into_iter().map(whole).collect()
}

/// A turn's entries, with the pieces of its text joined up.
pub(super) fn entries(db: &Connection, chat: &ChatId, turn: u64) -> rusqlite::Result<Vec<Entry>> {
    let sql = "SELECT record FROM entries WHERE chat = ? AND turn = ? ORDER BY position";
    let read = |row: &rusqlite::Row<'_>| {
        let damaged = |cause| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, Box::new(cause));
        StoredEntry::read(row.get_ref(0)?.as_str()?).map_err(damaged)
    };
    let mut entries = Vec::new();
    for entry in db.rows(sql, (chat.as_str(), int(turn)), read)? {
        match (entries.last_mut(), entry) {
            (Some(Entry::Text { text }), Entry::Text { text: more }) => text.push_str(&more),
            (_, entry) => entries.push(entry),
        }
    }
    Ok(entries)
}
