//! The users on one network: how many they are, and what they do on a visit.

use super::{Draft, Setting, Settings};

/// A `[[network]]` table.
#[derive(Debug, Clone)]
pub(super) struct Users {
    pub(super) settings: Settings,
    pub(super) label: Option<String>,
    pub(super) weight: Option<f64>,
}

impl Users {
    pub(super) fn on(settings: Settings) -> Self {
        Self {
            settings,
            label: None,
            weight: None,
        }
    }

    /// Their weight, where `layer` is all that holds for them. A share of visits needs one.
    pub(super) fn weight_in(&self, layer: &Settings) -> Option<f64> {
        let drafts = layer.expand(&[Draft::default()], Setting::is_of_visit);
        let is_split = drafts.iter().any(|it| it.split().count() > 1);
        self.weight.or(is_split.then_some(1.0))
    }
}

/// That `share` of `weight`, without the noise in a float's last digits.
pub(super) fn part(weight: f64, share: f64) -> f64 {
    (weight * share * 1e9).round() / 1e9
}

impl Draft {
    pub(super) fn resumes(&self) -> bool {
        self.resumed == 1.0
    }

    pub(super) fn visit(&self) -> (Option<u32>, bool, bool) {
        (self.response_bytes, self.resumes(), self.stale == 1.0)
    }

    /// Drafts for those who make a full handshake with fresh landmarks and with stale ones, and for
    /// those who resume, with their shares.
    pub(super) fn split(&self) -> impl Iterator<Item = (Self, f64)> {
        let full = 1.0 - self.resumed;
        let parts = [
            (0.0, 0.0, full * (1.0 - self.stale)),
            (0.0, 1.0, full * self.stale),
            (1.0, 0.0, self.resumed),
        ];
        let parts = parts.into_iter().filter(|&(.., share)| share > 0.0);
        parts.map(|(resumed, stale, share)| {
            let draft = Self {
                resumed,
                stale,
                ..self.clone()
            };
            (draft, share)
        })
    }
}

/// Each distinct visit of `layer`, with its share of them all. The values of a list have equal shares.
pub(super) fn visits(layer: &Settings) -> Vec<(Draft, f64)> {
    let listed = layer.expand(&[Draft::default()], Setting::is_of_visit);
    let mut visits = Vec::<(Draft, f64)>::new();
    for (draft, share) in listed.iter().flat_map(Draft::split) {
        let share = share / listed.len() as f64;
        match visits
            .iter_mut()
            .find(|(it, _)| it.visit() == draft.visit())
        {
            Some((_, known)) => *known += share,
            None => visits.push((draft, share)),
        }
    }
    visits
}
