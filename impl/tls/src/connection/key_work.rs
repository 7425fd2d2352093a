//! How a connection pauses while its key is at work elsewhere.

use super::{Connection, State};
use crate::{
    Error,
    handshake::{Input, KeyWork, KeyWorkDone},
};

/// Work that is not done yet, and the input that waits for it.
pub(super) struct Paused {
    pub(super) work: KeyWork,
    /// The rest of the record whose message has asked for the work.
    pub(super) fragment: Vec<u8>,
    /// The bytes after that record.
    pub(super) input: Vec<u8>,
}

impl Connection {
    /// Leaves signing and decapsulating with our certified key to the caller, who can then do it on
    /// another thread, or not at all. An SLH-DSA signature can take seconds.
    ///
    /// From here on, check [`Self::key_work`] after each [`Self::receive`].
    pub fn defer_key_work(&mut self) {
        self.defers_key_work = true;
    }

    /// The work that the handshake waits for. Until it is finished, [`Self::receive`] only keeps
    /// its bytes, and [`Self::receive_eof`] only fails a handshake that cannot complete any more.
    pub fn key_work(&self) -> Option<KeyWork> {
        self.paused().map(|paused| paused.work.clone())
    }

    /// Goes on with the handshake, and with the bytes that were received meanwhile.
    pub fn finish_key_work(&mut self, done: KeyWorkDone) -> Result<(), Error> {
        let is_awaited = |paused: &mut Box<Paused>| paused.work.is_answered_by(&done);
        let paused = match &mut self.state {
            State::Handshake { paused, .. } => paused.take_if(is_awaited),
            _ => None,
        };
        let Some(paused) = paused else {
            return self.require(false, "the handshake does not wait for this work");
        };
        self.guarded(|this| {
            this.resume_handshake(Some(Input::KeyWork(done)))?;
            this.read_messages(&paused.fragment)?;
            this.read_records(&paused.input)
        })
    }

    pub(super) fn paused(&self) -> Option<&Paused> {
        match &self.state {
            State::Handshake { paused, .. } => paused.as_deref(),
            _ => None,
        }
    }

    pub(super) fn paused_mut(&mut self) -> Option<&mut Paused> {
        match &mut self.state {
            State::Handshake { paused, .. } => paused.as_deref_mut(),
            _ => None,
        }
    }

    /// How many bytes wait for the key's work, if there is any.
    #[cfg(feature = "tokio")]
    pub(crate) fn held_len(&self) -> Option<usize> {
        self.paused().map(|paused| paused.input.len())
    }
}

impl Paused {
    pub(super) fn new(work: KeyWork) -> Self {
        Self {
            work,
            fragment: Vec::new(),
            input: Vec::new(),
        }
    }

    /// Whether the handshake could complete with no more input.
    pub(super) fn may_have_all_input(&self) -> bool {
        !(self.work.peer_waits || self.fragment.is_empty() && self.input.is_empty())
    }
}
