//! A workload's results, and how ours compares with the best peer's.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// One peer's result.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Peer {
    /// The library, and the way in which it was used.
    pub name: String,
    /// Its value. That of an error is infinite, and `null` in JSON, if the peer diverged.
    pub value: f64,
    /// Whether it gave a wrong answer, so that its speed does not count.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_wrong: bool,
    /// What else a board measured of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub footprint: Option<Footprint>,
}

/// What a function costs on a board, beside its mean.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Footprint {
    /// The instructions of its worst call.
    pub worst_call: u64,
    /// The code and constants that it reaches.
    pub flash_bytes: u64,
}

/// What was measured of a workload. A topic prints this.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Results {
    pub(super) workload: String,
    pub(super) unit: String,
    pub(super) more_is_better: bool,
    pub(super) ours: f64,
    pub(super) peers: Vec<Peer>,
    pub(super) missing: Vec<String>,
    pub(super) note: Option<String>,
}

/// One workload's result beside that of the best peer.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// What was measured, such as `summary/wide`.
    pub workload: String,
    /// The unit of all values.
    pub unit: String,
    /// The value for microbayes.
    pub ours: f64,
    /// The best peer.
    pub peer: String,
    /// Its value.
    pub peer_value: f64,
    /// How many times better ours is: above 1 is ahead.
    pub ratio: f64,
    /// On a board, our worst call and flash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub footprint: Option<Footprint>,
    /// Every peer that ran.
    pub peers: Vec<Peer>,
    /// The peers that are not installed, or failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    /// A second figure, or a remark.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Results {
    /// Sets ours beside the best of the peers that were right.
    pub(super) fn compare(self) -> Result<Row> {
        let Self { workload, unit, more_is_better, ours, peers, missing, note } = self;
        let ratio =
            |peer: &Peer| if more_is_better { ours / peer.value } else { peer.value / ours };
        let rivals = peers.iter().filter(|peer| !peer.is_wrong);
        let best = rivals.min_by(|a, b| ratio(a).total_cmp(&ratio(b)));
        let best =
            best.with_context(|| format!("no peer gave an answer; ours is {ours} {unit}"))?;
        let (peer, peer_value, ratio) = (best.name.clone(), best.value, ratio(best));
        let footprint = None;
        Ok(Row { workload, unit, ours, peer, peer_value, ratio, footprint, peers, missing, note })
    }
}

#[cfg(test)]
mod tests {
    use super::{Peer, Results};

    #[test]
    fn the_best_peer_is_the_best_of_those_that_are_right() {
        let best = |more_is_better| {
            let peers = [("small", 2.0, false), ("large", 8.0, false), ("wrong", 1.0, true)];
            let peers = peers.map(|(name, value, is_wrong)| Peer {
                name: name.into(),
                value,
                is_wrong,
                footprint: None,
            });
            let results =
                Results { more_is_better, ours: 6.0, peers: peers.into(), ..Results::default() };
            results.compare().map(|row| (row.peer, row.ratio)).unwrap()
        };
        assert_eq!(best(false), ("small".into(), 1.0 / 3.0));
        assert_eq!(best(true), ("large".into(), 0.75));
        assert!(Results::default().compare().is_err());
    }
}
