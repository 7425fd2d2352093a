//! The connections that are still in their handshake, which make way when the server is full.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use tokio::sync::oneshot;

/// A handshake this young may be an honest one that waits its turn.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub(crate) struct Handshakes(Arc<Mutex<List>>);

#[derive(Default)]
struct List {
    next_number: u64,
    by_age: BTreeMap<u64, (Instant, oneshot::Sender<()>)>,
}

/// A place in the list, given up when dropped.
pub(crate) struct Place {
    handshakes: Handshakes,
    number: u64,
    evicted: oneshot::Receiver<()>,
}

impl Handshakes {
    fn list(&self) -> MutexGuard<'_, List> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn enter(&self) -> Place {
        let ((sender, evicted), mut list) = (oneshot::channel(), self.list());
        let number = list.next_number;
        list.next_number += 1;
        list.by_age.insert(number, (Instant::now(), sender));
        Place {
            handshakes: self.clone(),
            number,
            evicted,
        }
    }

    /// Ends the oldest handshake, if it has had time enough.
    pub(crate) fn evict_oldest(&self) {
        if let Some(oldest) = self
            .list()
            .by_age
            .first_entry()
            .filter(|oldest| oldest.get().0.elapsed() >= GRACE)
        {
            oldest.remove();
        }
    }
}

impl Place {
    pub(crate) async fn evicted(&mut self) {
        _ = (&mut self.evicted).await;
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.handshakes.list().by_age.remove(&self.number);
    }
}
