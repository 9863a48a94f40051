//! Says where an id is on screen.

use super::state::Tree;
use crate::model::{Frame, Location, Placement, Presence, Settings};

/// What a snapshot knows of an id's place.
pub(crate) enum Found {
    At(Location),
    /// It is visible, and has no placement.
    Unplaced,
    Unknown,
}

impl Found {
    pub fn location(self) -> Option<Location> {
        if let Self::At(location) = self { Some(location) } else { None }
    }
}

impl Tree {
    /// Looks `id` up, and walks only its ancestors. `fallback` stands in for a placement.
    pub fn locate(&self, id: &str, fallback: Option<&Placement>, settings: &Settings) -> Found {
        let bare = |state| Found::At(Location::bare(id, state));
        let slot = match self.find(id) {
            _ if !settings.offers_locate || self.is_withheld(settings) => return Found::Unknown,
            Some(slot) => slot,
            None if self.departed.contains(id.as_bytes()) => return bare(Presence::Gone),
            None => return Found::Unknown,
        };
        if !self.is_visible(slot, usize::MAX) {
            return bare(Presence::Offscreen);
        }
        let Some(placement) = self.placements.get(slot).as_deref().or(fallback) else {
            return Found::Unplaced;
        };
        let frame = match &placement.frame {
            Some(name) => self.frames.get(name),
            None => Some(Frame::default()),
        };
        let rects: Vec<_> =
            placement.rects.iter().filter_map(|&rect| frame?.project(rect)).collect();
        if rects.is_empty() {
            return bare(Presence::Offscreen);
        }
        let Placement { window, avoid, edge, .. } = *placement;
        Found::At(Location { rects, window, avoid, edge, ..Location::bare(id, Presence::Visible) })
    }
}
