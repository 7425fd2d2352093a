//! What `advise` finds.

use serde::Serialize;

use super::remedies::Deploy;
use crate::Host;
use crate::experiment::Cell;
use crate::results::{Engine, ModelDoubt, versioned};
use crate::stats::{Interval, Summary};

/// The answer to a [`Question`](super::Question).
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Counsel {
    /// Who the users are: the mix by its name, or the one network.
    pub users: String,
    /// The handshakes of each option, for each group of users.
    pub samples: u32,
    /// The answer in a few sentences. The first is about today.
    pub answer: Vec<String>,
    /// The groups of users, in the order of the file.
    pub groups: Vec<UserGroup>,
    /// Today's handshake.
    pub baseline: Advice,
    /// The bytes by which its server's flight can grow before that costs a round trip.
    pub byte_budget: usize,
    /// Today's certificates with a hybrid key exchange, unless today has one.
    pub first_step: Option<Advice>,
    /// Today's handshake with each remedy that it would gain by too.
    pub controls: Vec<Advice>,
    /// The options, best first.
    pub advice: Vec<Advice>,
    /// Reasons to doubt all this.
    pub warnings: Vec<String>,
}

impl Counsel {
    /// What `--format json` prints, and `kemlab report` reads.
    pub fn to_json(&self) -> serde_json::Value {
        let mut json = versioned(self);
        json["host"] = serde_json::json!(Host::current());
        json
    }

    /// The best standard option that has no remedy: what migrating costs if nothing else is done.
    pub fn plain(&self) -> Option<&Advice> {
        self.advice.iter().find(|it| it.is_plain())
    }
}

/// Users who make the same visit over the same network.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UserGroup {
    /// Its network's label, and what sets it apart from others with that label.
    pub name: String,
    /// Its share of all the users, from 0 to 1.
    pub share: f64,
    /// Its network, in words.
    pub network: String,
    /// The length of its reply.
    pub response_bytes: u32,
    /// Whether it resumes a session, where the protocol can.
    pub resume: bool,
    /// Whether it holds the landmark of a landmark-relative certificate.
    pub up_to_date: bool,
}

/// What an option adds for one group of users.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct GroupCost {
    /// The group's name.
    pub group: String,
    /// The label of its network.
    pub network_label: Option<String>,
    /// Its median time until the reply, less today's.
    pub median_delta_ms: f64,
    /// The same for its 95th percentile.
    pub p95_delta_ms: f64,
}

/// What an option adds for the whole mix, with 95 % intervals. A figure that falls on a failure is
/// not finite.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "each is that statistic less today's, or its interval"
)]
pub struct Deltas {
    pub mean_delta_ms: f64,
    pub mean_delta_ci: Interval,
    pub median_delta_ms: f64,
    pub median_delta_ci: Interval,
    pub p95_delta_ms: f64,
    pub p95_delta_ci: Interval,
}

/// An option, measured again on the link.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Confirmation {
    /// The handshakes of each group of users.
    pub samples: u32,
    /// The time until the client has the response.
    pub client_received_ms: Summary,
    /// Against today's handshake on the link.
    #[serde(flatten)]
    pub deltas: Deltas,
    /// Whether those of the median and of the 95th percentile bear out the model's.
    pub agrees: bool,
}

/// A candidate, in order of rank.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// From 1. What is no option, such as today's handshake, has 0.
    pub rank: usize,
    /// The first rank of the run of options that it is tied in; none if there is no tie.
    pub tied_with: Option<usize>,
    /// What sets it apart from the others.
    pub name: String,
    /// The handshake and the network: in a mix, of the largest group that makes full handshakes.
    #[serde(flatten)]
    pub cell: Cell,
    /// Always the model.
    pub engine: Engine,
    /// The handshake's bytes from the client.
    pub bytes_to_server: usize,
    /// The handshake's bytes from the server.
    pub bytes_to_client: usize,
    /// The longest flight of those.
    pub server_flight_bytes: usize,
    /// The bytes by which that can grow before it costs some group another round trip.
    pub byte_budget: usize,
    /// The time until the client has the response, over the whole mix. Its mean gives the rank.
    pub client_received_ms: Summary,
    /// About how many samples would settle its 95th percentile, if those of its one network do not.
    pub samples_to_settle_p95: Option<usize>,
    /// What it adds to today's times.
    #[serde(flatten)]
    pub deltas: Deltas,
    /// What it adds to today's handshake with the same remedy, if that is among the controls.
    pub net: Option<Deltas>,
    /// The share of users whose median grows by three quarters of their round trip or more.
    pub round_trip_share: f64,
    /// The group whose median grows most, if one's grows and the groups differ in that.
    pub pays_most: Option<GroupCost>,
    /// What it adds for each group.
    pub groups: Vec<GroupCost>,
    /// The share of users who get their reply sooner than today, or than with the first step,
    /// because its larger flight opens the congestion window.
    pub opened_window_share: f64,
    /// The name of its remedy.
    pub remedy: Option<&'static str>,
    /// What that asks of whoever deploys it.
    pub requires: Option<&'static str>,
    /// Who can deploy it.
    pub deploy: Deploy,
    /// What it gives up in security, in sentences.
    pub caveats: Vec<String>,
    /// Why it stands where it does.
    pub reason: String,
    /// Why the model may be off for this candidate.
    pub model_doubts: Vec<ModelDoubt>,
    /// For the leaders, if the link was asked for.
    pub on_link: Option<Confirmation>,
    /// Whether the user has named it, so that it need not be post-quantum.
    #[serde(skip)]
    pub(super) is_the_users_own: bool,
}

impl Advice {
    pub(super) fn is_plain(&self) -> bool {
        self.remedy.is_none() && self.deploy == Deploy::Standard && !self.is_the_users_own
    }
}
