//! Archives conversations that have no transcript file of their own, from lines that the caller
//! passes in: OpenCode sessions, and the subagents within a Copilot session.

use std::collections::BTreeMap;

use hookhost_sdk::Result;
use hookhost_transcript::archives::text_of;
use hookhost_transcript::clients::{self, Subagent};
use hookhost_transcript::lines;

use crate::archive::Archive;
use crate::fingerprint::Archived;
use crate::names::{Agent, ConversationId};
use crate::session;
use crate::store::Store;

/// Archives the lines of `batch` that the subject's archive lacks.
pub fn archive(store: &Store, subject: &ConversationId, batch: Vec<u8>) -> Result<()> {
    let mut archive = Archive::open(store, subject)?;
    archive.append_unknown(batch)?;
    session::finish(archive)
}

pub fn subagent(id: String, session_id: &str, told: Subagent) -> ConversationId {
    let agent = Agent {
        parent_session_id: told.parent.unwrap_or_else(|| session_id.into()),
        agent_type: told.kind,
        task_description: told.description,
        outcome: told.outcome,
    };
    ConversationId { id, agent: Some(agent) }
}

impl Archive<'_> {
    fn append_unknown(&mut self, batch: Vec<u8>) -> Result<()> {
        let new = match self.path() {
            None if self.was_removed()? => return Ok(()),
            None => batch,
            Some(path) => Archived::read(&path)?.take_out_of(batch),
        };
        if new.is_empty() { Ok(()) } else { self.append_after_all(&new) }
    }

    /// Appends lines that no transcript could restore, keeping everything already in the file.
    pub fn append_after_all(&mut self, batch: &[u8]) -> Result<()> {
        self.decompress()?;
        self.prepare_to_count()?;
        self.keep_surplus()?;
        self.keep_edited_end()?;
        self.append(batch)
    }

    /// Moves subagents' lines to their own archives, and returns the other lines. If the run is
    /// killed, the next run offers the same lines again, and duplicates are skipped.
    pub fn without_subagents_lines(&mut self, batch: Vec<u8>) -> Result<Vec<u8>> {
        let has = |text: &str| memchr::memmem::find(&batch, text.as_bytes()).is_some();
        if self.checkpoint.subject.agent.is_some() || !has("\"parentId\"") || !has("\"agentId\"") {
            return Ok(batch);
        }
        let (mut own, mut others) =
            (Vec::new(), BTreeMap::<String, (ConversationId, Vec<u8>)>::new());
        for line in lines(&batch) {
            let Some((id, told)) = clients::copilot_subagent_of(&text_of(line)) else {
                own.extend_from_slice(line);
                continue;
            };
            let news = subagent(id.clone(), &self.checkpoint.subject.id, told);
            let (subject, its_lines) =
                others.entry(id).or_insert_with(|| (news.clone(), Vec::new()));
            subject.learn(&news);
            its_lines.extend_from_slice(line);
        }
        for (id, (subject, its_lines)) in others {
            let mut archive = Archive::open(self.store, &subject)?;
            archive.append_unknown(its_lines)?;
            archive.save()?;
            self.set_link(&id, archive.link());
        }
        Ok(own)
    }
}
